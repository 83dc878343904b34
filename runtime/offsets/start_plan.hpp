// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/settings.hpp>
#include <weir/runtime/offsets/start_marker.hpp>

#include <mutex>
#include <set>

namespace weir::detail {

/// The first and the next offset of each partition's log.
struct log_bounds {
  offset_map beginnings;
  offset_map ends;
};

/// What Kafka said when the consumer started, or when a command added to what it reads.
struct survey {
  std::map<std::string, std::int32_t> partition_counts; ///< For each topic to read.
  partition_list partitions;                            ///< Those to read.
  commit_map commits;
  log_bounds bounds;
  offset_map at_start_time; ///< `no_offset` where no record is that new.
};

/// The partitions whose start position is still to be applied.
partition_list unstarted_partitions(const settings& options, const survey& found);

enum class start_cause : std::uint8_t {
  command,     ///< It wins over everything.
  new_cluster, ///< It wins unless a member of the group has started the partition there already.
  handed_on,   ///< A poller that ended could not commit it. It wins only over that poller's own commits.
};

/// A start for one partition that takes the place of the usual choice, once.
struct special_start {
  start_cause cause = start_cause::command;
  offset position;
  offset last_commit = no_offset; ///< For `handed_on`.
};

using special_starts = std::map<topic_partition, special_start>;

/// Makes a start position apply once. It is turned into numbers when the consumer starts, and a partition takes its
/// number only while the group has no commit made under that start position. The pollers share one plan.
class start_plan {
public:
  explicit start_plan(std::shared_ptr<const settings> options) : options_{std::move(options)} {}

  /// `found` needs bounds and times for the unstarted partitions.
  static expected<std::shared_ptr<start_plan>> make(std::shared_ptr<const settings> options, const survey& found,
                                                    const special_starts& special = {});

  /// Takes in more partitions. Only a start offset past the end of its log makes it fail.
  expected<void> add(const survey& found, const special_starts& special);

  /// Where a partition starts, and the metadata of its commits. `beginning` is where its log begins now.
  [[nodiscard]] expected<stored_commit> choose(const topic_partition& source,
                                               const std::optional<stored_commit>& stored,
                                               std::optional<offset> supplied, offset beginning) const;

  void mark_committed(const topic_partition& source);

  /// Whether a command has chosen the partition's start. It says so once.
  bool take_command(const topic_partition& source);

  /// Kafka deletes a topic's commits with it. So a partition that has had one, and has none now, has a new log.
  [[nodiscard]] bool has_had_commit(const topic_partition& source) const;

  /// All that the surveys found.
  [[nodiscard]] std::set<topic_partition> partitions() const;

  /// Where `until_end` stops.
  [[nodiscard]] std::optional<offset> stop_at(const topic_partition& source) const;

private:
  [[nodiscard]] std::int64_t scope_size(const std::string& topic) const;
  [[nodiscard]] expected<offset> resolve(const survey& found, const topic_partition& source, bool added_later) const;

  std::shared_ptr<const settings> options_;
  mutable std::mutex mutex_;
  std::map<std::string, std::int32_t> partition_counts_;
  std::set<topic_partition> partitions_;
  offset_map ends_;
  offset_map pending_; ///< `no_offset` where `auto.offset.reset` forbids a choice.
  special_starts special_;
  std::set<topic_partition> committed_;
};

/// Where to go on when `wanted` is outside the log, which runs from `beginning` to `end`.
expected<offset> choose_after_reset(offset_reset policy, const topic_partition& source, offset wanted, offset beginning,
                                    offset end);

} // namespace weir::detail
