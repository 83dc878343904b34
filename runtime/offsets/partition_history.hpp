// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/offsets/log_mark.hpp>
#include <weir/runtime/offsets/start_marker.hpp>

#include <mutex>

namespace weir::detail {

class record_block;

/// What tells a partition's log from a later one of the same name.
struct log_identity {
  std::string topic_id{}; ///< Empty if it cannot be had.
  std::optional<log_mark> mark{};
};

/// What a consumer knows of a partition from before.
struct partition_past {
  std::optional<stored_commit> commit{}; ///< The last confirmed commit. Without a group, this is the only copy.
  offset tried = no_offset;              ///< A later commit, whose outcome is unknown.
  std::string tried_metadata{};
  log_identity log{};
  std::optional<record_sample> sample{}; ///< A record of the log that `commit` belongs to.
  std::optional<record_sample> latest{}; ///< One of the last records that were fetched.
  /// Kafka had no commit when a region got the partition, and its log has not been compared since.
  bool lacked_commit = false;
  bool is_replaced = false; ///< The topic was found deleted, and the partition has not started since.

  /// Whether this consumer has made that commit, as far as it can tell.
  [[nodiscard]] bool has_made(const stored_commit& stored) const;
};

/// Keeps each partition's past for as long as a consumer stays on one cluster, so that it outlasts a rebalance and a
/// poller's restart. Any thread may use it.
class partition_history {
public:
  [[nodiscard]] partition_past of(const topic_partition& source) const;

  /// Leaves out partitions that have no commit.
  [[nodiscard]] commit_map commits(const partition_list& sources) const;

  /// Takes the commits of the partitions whose commit is not known yet.
  void note_snapshot(const commit_map& commits);

  /// A position of `no_offset` means that the partition has no commit.
  void note_commit(const topic_partition& source, const stored_commit& stored);
  void note_attempt(const topic_partition& source, const stored_commit& tried);

  /// Kafka still has the commit, so the records that were read before it was asked are of the same topic.
  void note_commit_seen(const topic_partition& source);

  void note_records(const topic_partition& source, const record_block& records);
  void note_log(const topic_partition& source, log_identity log);
  void note_mark(const topic_partition& source, const log_mark& mark);

  /// Reading goes on at `position`, so a change of the log from there on no longer matters.
  void note_move(const topic_partition& source, offset position);
  void note_missing_commit(const topic_partition& source);
  void note_replaced(const topic_partition& source);

private:
  struct entry {
    partition_past past;
    std::optional<record_sample> next_sample; ///< Becomes `past.sample` at the next `note_commit_seen`.
  };

  mutable std::mutex mutex_;
  std::map<topic_partition, entry> entries_;
};

} // namespace weir::detail
