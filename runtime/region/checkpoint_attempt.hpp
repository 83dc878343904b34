// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/batch_limit.hpp>
#include <weir/runtime/region/region_attempt.hpp>
#include <weir/runtime/region/source_task.hpp>

namespace weir::detail {

/// Gives each checkpoint of a region a later time than the one before, because a rewind tells them apart by it.
class checkpoint_clock {
public:
  timestamp next(timestamp wall_time) { return last_ = std::max(wall_time, last_ + milliseconds{1}); }

private:
  timestamp last_;
};

/// One try at a checkpoint: it has the poller stop, sends a barrier through the tasks, collects their state, and stores
/// it with the offsets. In a transactional region it also commits the output's transaction.
class checkpoint_attempt final : public region_attempt {
public:
  checkpoint_attempt(setup given, partition_table& partitions, source_task& source, region_reporter& reporter,
                     batch_limit& limit, checkpoint_clock& clock)
      : region_attempt{std::move(given)}, partitions_{&partitions}, source_{&source}, reporter_{&reporter},
        limit_{&limit}, clock_{&clock} {}

  void begin();
  void handle(source_events::drained& answer);
  void handle(source_events::logs_checked& answer);
  void handle(task_id from, captured_state& answer);
  /// A task has acknowledged a batch. That extends the deadline of the drain, unless a transaction's timeout limits it.
  void note_progress();
  /// Ends the capture if all tasks have sent their state, and no batch is in flight. Stores once the logs are checked.
  void store_if_ready();

  /// Says in the status that the local state is slow, once it is. Returns when to call it again.
  instant report_if_slow();

  [[nodiscard]] bool is_capturing() const { return phase_ == phase::capturing; }
  /// Whether the task's changes until now will be in this checkpoint.
  [[nodiscard]] bool will_capture(task_id task) const { return phase_ == phase::draining || awaited_.contains(task); }
  /// Whether the store may have the checkpoint already, if only as prepared.
  [[nodiscard]] bool is_storing() const { return phase_ >= phase::storing; }

  /// Of a finished attempt: the stored offset of each partition.
  [[nodiscard]] offset_map stored_offsets() const;
  [[nodiscard]] const std::map<topic_partition, partition_update>& updates() const { return *updates_; }
  [[nodiscard]] const std::vector<task_capture>& tasks() const { return tasks_; }
  /// Of a finished attempt: the partitions whose new start it has stored, and which the poller must now read.
  [[nodiscard]] const partition_list& startable() const { return startable_; }

  [[nodiscard]] fault timeout_fault() const override;

private:
  enum class phase : std::uint8_t {
    draining,  ///< The poller has not stopped yet.
    capturing, ///< The barrier is on its way through the tasks.
    checking,  ///< The poller has not checked the logs yet. Delivery goes on, unless a transaction or a seek holds it.
    offering,  ///< The offsets are being added to the transaction.
    storing,   ///< The store is being written, or the transaction committed, or the checkpoint completed.
    applying,  ///< The checkpoint is complete, and the local backends take its changes.
  };

  using update_map = std::map<topic_partition, partition_update>;

  void note_task(task_capture task);
  void end_capture();
  void complete_updates();
  void resume_delivery();
  void offer_offsets();
  void commit_transaction();
  void complete_prepared();
  void write(checkpoint_status status, std::function<void()> then);
  void apply_locally();
  void note_stored(std::map<topic_partition, state_upgrade> upgrades);

  partition_table* partitions_;
  source_task* source_;
  region_reporter* reporter_;
  batch_limit* limit_;
  checkpoint_clock* clock_;
  phase phase_ = phase::draining;
  instant begun_;
  instant offered_;
  instant slow_at_ = never; ///< When the local state counts as slow.
  bool is_reported_slow_ = false;
  std::size_t draining_records_ = 0; ///< The records that were in flight when the poller stopped.
  timestamp time_;
  partition_list read_; ///< The partitions that get a new log mark.
  bool are_logs_checked_ = false;
  bool needs_transaction_ = false;
  bool has_seek_ = false; ///< Resuming then closes a partition, which would cancel the check of its log.
  std::set<task_id> awaited_;
  std::map<topic_partition, std::vector<shared_entries>> captured_;
  std::optional<std::set<topic_partition>> assignment_;                  ///< Set if this checkpoint stores one.
  std::shared_ptr<update_map> updates_ = std::make_shared<update_map>(); ///< The store's job may outlive the attempt.
  partition_list startable_;
  std::vector<task_capture> tasks_; ///< Those of a region with time.
};

} // namespace weir::detail
