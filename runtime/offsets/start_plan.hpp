// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/runtime/kafka/types.hpp>
#include <weir/runtime/offsets/partition_history.hpp>

#include <mutex>
#include <set>

namespace weir::detail {

/// What Kafka said when the consumer started, or when a command added to what it reads.
struct cluster_snapshot {
  std::map<std::string, std::int32_t> partition_counts; ///< For each topic to read.
  partition_list partitions;                            ///< The partitions to read.
  commit_map commits;
  log_bounds bounds;
  std::map<topic_partition, log_identity> logs; ///< Of partitions whose commits may expire before they start.
  offset_map at_start_time; ///< For `start_time`, or else `by_duration`. `no_offset` where no record is that new.
  offset_map starts{};      ///< From `last` or the watched group. They take the place of the start position.
  offset_map stops{};       ///< From `end_time`. They take the place of the ends.
};

/// The partitions that have no commit made under the start position.
partition_list unstarted_partitions(const settings& options, const cluster_snapshot& found);

enum class start_cause : std::uint8_t {
  command,     ///< A command chose the start. It wins over everything.
  new_cluster, ///< The brokers changed. It wins unless a group member has started the partition there.
  predecessor, ///< An ended poller could not commit the offset. It wins only over that poller's commits.
};

/// A start for one partition that takes the place of the usual choice, once.
struct special_start {
  start_cause cause = start_cause::command;
  offset position;
  offset last_commit = no_offset; ///< For `predecessor`.
};

using special_starts = std::map<topic_partition, special_start>;

enum class start_reason : std::uint8_t {
  commit,           ///< The partition resumes at its commit.
  predecessor,      ///< It resumes where an ended poller was, which could not commit that.
  given,            ///< A command or the listener gave the start, or the log is new.
  no_commit,        ///< The start position or `auto.offset.reset` applies.
  foreign_commit,   ///< Another program's commit overrules the start position.
  overruled_commit, ///< A changed start position or a replay overrules the commit.
};

struct start_choice {
  stored_commit start{no_offset, {}}; ///< With the metadata of the partition's commits.
  start_reason reason = start_reason::given;
  offset overruled = no_offset; ///< The other offset, if a commit and the start position disagree.
};

/// Makes a start position apply once. It is turned into numbers when the consumer starts, and a partition takes its
/// number only if the group has no commit, or one that Weir made under another start position. Only `replay` overrules
/// another program's commit. The pollers share one plan.
class start_plan {
public:
  explicit start_plan(std::shared_ptr<const settings> options) : options_{std::move(options)} {}

  /// `found` needs bounds and times for the unstarted partitions.
  static expected<std::shared_ptr<start_plan>> make(std::shared_ptr<const settings> options,
                                                    const cluster_snapshot& found, const special_starts& special = {});

  /// Adds partitions to the plan. Only a start offset past the end of its log makes that fail.
  expected<void> add(const cluster_snapshot& found, const special_starts& special);

  /// Where a partition starts. `beginning` is where its log begins now.
  [[nodiscard]] expected<start_choice> choose(const topic_partition& source, const std::optional<stored_commit>& stored,
                                              std::optional<offset> supplied, offset beginning) const;

  /// Where a partition starts in a topic that has replaced the one that the start position, the commit and the listener
  /// knew.
  [[nodiscard]] start_choice choose_in_new_log(const topic_partition& source, offset beginning) const;

  void mark_committed(const topic_partition& source);

  /// Whether a command has chosen the partition's start. Only the first call returns true.
  bool take_command(const topic_partition& source);

  [[nodiscard]] partition_history& history() { return history_; }

  /// All partitions that the snapshots have found.
  [[nodiscard]] std::set<topic_partition> partitions() const;

  /// Where `until_end` stops.
  [[nodiscard]] std::optional<offset> stop_at(const topic_partition& source) const;

  /// Lowers the offset at which `until_end` stops, so that it does not wait for records that a log has lost.
  void lower_end(const topic_partition& source, offset end);

private:
  [[nodiscard]] std::string metadata_for(const topic_partition& source,
                                         const std::optional<stored_commit>& stored) const;
  [[nodiscard]] std::int64_t scope_size(const std::string& topic) const;
  [[nodiscard]] expected<offset> resolve(const cluster_snapshot& found, const topic_partition& source,
                                         bool added_later) const;

  std::shared_ptr<const settings> options_;
  mutable std::mutex mutex_;
  std::map<std::string, std::int32_t> partition_counts_;
  std::set<topic_partition> partitions_;
  offset_map ends_;
  offset_map pending_; ///< `no_offset` where `auto.offset.reset` forbids a choice.
  special_starts special_;
  partition_history history_;
};

/// Where `offset_reset::by_duration` starts.
timestamp reset_time(const settings& options, timestamp now);

/// Where to resume when `wanted` is outside the log, which runs from `beginning` to `end`. `policy` must not be
/// `by_duration`.
expected<offset> choose_after_reset(offset_reset policy, const topic_partition& source, offset wanted, offset beginning,
                                    offset end);

} // namespace weir::detail
