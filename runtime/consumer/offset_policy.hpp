// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/desired_state.hpp>
#include <weir/runtime/consumer/location_search.hpp>

namespace weir::detail {

/// What an `offset_policy` needs of its poller.
class policy_effects {
public:
  virtual ~policy_effects() = default;

  /// Whether no partition is about to come or go.
  [[nodiscard]] virtual bool is_settled() const = 0;

  /// Whether the poller has released its partitions for good.
  [[nodiscard]] virtual bool is_closing() const = 0;

  /// Whether Kafka has shown that an open partition has nothing behind what was sent, not even an open transaction.
  [[nodiscard]] virtual bool is_at_end(const topic_partition& source) = 0;

  /// Runs `action` once the partitions that are no longer selected are released, and the policy awaits no start.
  virtual void defer_change(std::function<void()> action) = 0;
  virtual void run_at(instant due, std::function<void()> action) = 0;
};

/// Decides where a poller's progress is kept, and all that follows from that. `group_policy` keeps it in the group's
/// commits, and `checkpoint_policy` in a region's checkpoints. The other parts of the poller do not know which they
/// have.
class offset_policy {
public:
  using change_handler = std::function<void(const assignment_snapshot&)>;

  /// Gives the outcome of a drain, or nothing while it goes on. If `is_overdue`, it always gives an outcome.
  using drain_check = std::function<std::optional<expected<void>>(bool is_overdue)>;

  virtual ~offset_policy() = default;

  // Assignment.

  /// Makes the search that finds the offsets of partitions on a side thread.
  [[nodiscard]] virtual std::shared_ptr<const location_search>
  make_search(std::shared_ptr<commit_permit> permit) const = 0;

  /// Takes the answers of a search, and starts the partitions that waited for them.
  virtual void apply_locations(const location_map& found) = 0;

  /// A search has shown that an open partition can go on in its present log.
  virtual void confirm_position(const topic_partition& source) = 0;

  /// Whether no partition waits for `confirm_position` before its first delivery.
  [[nodiscard]] virtual bool are_starts_confirmed() const = 0;

  // Delivery.

  virtual void deliver(receiver_id receiver, request_id sent, const packed_batch& batch) = 0;

  /// A batch has failed at a record that was neither dropped nor sent to the dead-letter topic.
  virtual void handle_failure(const topic_partition& source, const record_failure& failure) = 0;

  // Commits.

  /// Makes all that is done by now durable, and fails if that takes until `deadline`.
  virtual void commit(instant deadline, completion then) = 0;

  /// What the group should have for a partition. `stored` is what Kafka confirmed last.
  [[nodiscard]] virtual stored_commit commit_target(const topic_partition& source,
                                                    const stored_commit& stored) const = 0;

  /// Kafka has stored a commit with metadata of this size.
  virtual void note_metadata_taken(std::size_t /*bytes*/) {}

  /// Kafka has refused a commit for the size of its metadata, of up to `bytes`. Returns whether the next will be
  /// smaller.
  virtual bool shrink_metadata(std::size_t /*bytes*/) { return false; }

  /// Kafka no longer has a partition's commit, and the reason is not known yet.
  virtual void note_missing_commit(const topic_partition& source) = 0;

  /// A missing commit has turned out to have expired, while its topic is the same.
  virtual void note_expired_commit(const topic_partition& source) = 0;

  // Revocation, in this order. A lost partition gets only `release`.

  /// Begins to finish the work in flight of partitions that get no more batches. `sources` is sorted.
  virtual drain_check begin_drain(const partition_list& sources) = 0;

  /// Makes the last commit of a revocation. `patience` is the longest that the caller wants to wait for Kafka.
  virtual void commit_revoked(instant deadline, milliseconds patience, completion then) = 0;

  /// Cancels what could harm the partitions' next owner. Returns false if the release must wait for some of that.
  virtual bool prepare_release(const partition_list& sources) = 0;

  /// The partition has been closed, and is no longer this poller's.
  virtual void release(const topic_partition& source) = 0;

  // Changes of topics and logs.

  virtual void note_topics(const kafka::topic_map& topics) = 0;

  /// The partition's topic was deleted, and may have been created again.
  virtual void handle_replaced_topic(const topic_partition& source) = 0;

  /// A search has found a log truncated, and `log` identifies it as it is now. `handle_truncation` follows.
  virtual void note_truncated_log(const topic_partition& source, const log_identity& log) = 0;

  /// The log of an open partition has lost its records from `intact_to` on, some of which have been fetched. New
  /// records before `refilled_to`, which may be `no_offset`, may have been fetched in their place.
  virtual void handle_truncation(const topic_partition& source, offset intact_to, offset refilled_to) = 0;

  /// Tells the user how to move a partition's offset, as the middle of a sentence.
  [[nodiscard]] virtual std::string advise_skip(const topic_partition& source) const = 0;

  // Commands.

  /// Carries out a change's seeks and requests. The poller has its new options already; `before` are the old ones.
  virtual void apply_change(const desired_state_change& wanted, const settings& before, const change_handler& then) = 0;

  /// Gives the outcome of a change that is not applied, because the poller is stopping.
  [[nodiscard]] virtual expected<void> skip_change() const = 0;

  /// Whether the deferred changes must wait for added partitions to start.
  [[nodiscard]] virtual bool awaits_starts() const = 0;

  /// Carries out a command of a region's coordinator.
  virtual void obey(const source_command& next) = 0;

  // Polling and stopping.

  /// Runs in each poll, after the other parts.
  virtual void step() = 0;

  /// Whether `until_end` has nothing left to do, in a poller whose assignment is settled.
  [[nodiscard]] virtual bool is_finished() const = 0;

  /// The poller is closing. Answers the requests that are still open.
  virtual void close() = 0;

  /// Whether a new poller could get past this failure.
  [[nodiscard]] virtual bool can_restart_after(const error& failure) const = 0;

  // Status.

  virtual void add_figures(consumer_status& status) const = 0;
  virtual void describe(partition_status& status) const = 0;

  /// Why nothing is delivered, or an empty string.
  [[nodiscard]] virtual std::string problem() const = 0;
};

} // namespace weir::detail
