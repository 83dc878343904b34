// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/committer.hpp>
#include <weir/runtime/consumer/desired_state.hpp>
#include <weir/runtime/consumer/offset_resolver.hpp>
#include <weir/runtime/consumer/revocation.hpp>

namespace weir::detail {

/// Tracks the partitions that a poller owns, from their assignment to their release. `offset_policy` makes the
/// decisions that depend on where progress is kept.
class assignment {
public:
  /// Gets the outcome of a revocation, and the partitions as they were at its end.
  using release_handler = std::function<void(const expected<void>&, std::vector<partition_status>)>;
  using start_handler = std::function<void(const topic_partition&, const location&)>;

  assignment(poller_context& context, side_thread& commit_thread);
  assignment(const assignment&) = delete;
  assignment& operator=(const assignment&) = delete;
  ~assignment() = default;

  /// Tells the listener of the partitions that are new, and then looks for their starts.
  void take(const partition_list& sources);

  /// Drains, commits and releases the partitions. It replaces a revocation that is under way, whose handler then never
  /// runs.
  void revoke(const partition_list& sources, instant deadline, release_handler then, milliseconds patience = forever);

  /// Revokes the partitions that are no longer selected, once no other revocation is under way. Returns whether none of
  /// them is left.
  bool revoke_unselected();
  [[nodiscard]] bool is_selection_applied() const { return applied_selection_ == context_->options; }

  /// Revokes these partitions, unless another revocation is under way. Returns whether the list is empty.
  bool try_revoke(const partition_list& sources);

  void report_release(const partition_list& sources, const expected<void>& outcome) const;

  /// Acts on the answers of a search. The partitions that were asked for their starts go to `start_partition`.
  void apply(const location_map& found, const start_handler& start_partition);

  /// Begins to read an owned partition.
  void open(const topic_partition& source, offset at, std::optional<offset> stop_at, done_set inherited = {});

  /// Moves an open partition to another offset. The replies to its batches in flight no longer count.
  void reopen(const topic_partition& source, offset at);

  /// Stops reading and committing a partition, which stays owned.
  void close(const topic_partition& source);

  /// Tells the listener, and only logs a failure of it.
  void notify(assignment_change change, partition_list sources);

  /// Releases the partitions at once, and commits nothing.
  void lose(const partition_list& sources);

  /// Ends a revocation that is under way, without running its handler.
  void abandon_revocation() { revocation_.reset(); }

  /// Stops fetching a partition until Kafka has said whether `wanted` is still in its log.
  void relocate(const topic_partition& source, offset wanted);

  /// Takes new metadata of the topics, and has the commits and the logs checked too.
  void note_topics(const kafka::topic_map& topics);

  /// Checks the logs if records have been fetched since they were last checked. The result is for `has_checked`.
  std::uint64_t check_new_records();
  [[nodiscard]] bool has_checked(std::uint64_t checks) const { return offset_resolver_.has_checked(checks); }

  /// Returns when the next step is due.
  instant step();

  [[nodiscard]] committer& commits() { return committer_; }
  [[nodiscard]] offset_resolver& resolver() { return offset_resolver_; }
  [[nodiscard]] partition_list owned() const;

  /// Whether an owned partition is being revoked.
  [[nodiscard]] bool is_leaving(const topic_partition& source) const { return owned_.at(source).is_leaving; }

  /// Whether the listener gave the start offset of an owned partition.
  [[nodiscard]] bool is_supplied(const topic_partition& source) const { return owned_.at(source).is_supplied; }

  /// Whether a partition is open, and not being revoked.
  [[nodiscard]] bool holds(const topic_partition& source) const;

  /// Whether every partition is open and may deliver, and none is being revoked.
  [[nodiscard]] bool is_steady() const;
  [[nodiscard]] std::vector<partition_status> describe() const;

private:
  /// One period of owning a partition.
  struct ownership {
    std::uint64_t id = 0;
    bool is_leaving = false;
    bool is_announced = true; ///< The listener was told `assigned` last.
    bool is_supplied = false; ///< The listener keeps its offset.
    offset checked_to = no_offset;
  };

  void start(const partition_list& sources, std::uint64_t id, const expected<start_offsets>& supplied);
  void follow_log(const topic_partition& source, const location& found);
  void check_logs();
  void note_foreign_commit(const topic_partition& source, offset position);
  void note_end_of_replay(const topic_partition& source) const;

  poller_context* context_;
  committer committer_;
  offset_resolver offset_resolver_;
  std::map<topic_partition, ownership> owned_;
  std::shared_ptr<const settings> applied_selection_; ///< These select every partition that is owned.
  std::uint64_t last_id_ = 0;
  instant next_check_;
  std::optional<revocation> revocation_;
  release_handler on_released_;
};

} // namespace weir::detail
