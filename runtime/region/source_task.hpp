// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/checkpoint_schedule.hpp>
#include <weir/runtime/region/partition_table.hpp>
#include <weir/runtime/region/region_reporter.hpp>
#include <weir/runtime/region/retry_tracker.hpp>
#include <weir/runtime/region/task_output.hpp>
#include <weir/runtime/region/timed_link.hpp>

namespace weir::detail {

/// The first task of a region, which runs inside the coordinator. It sends the poller's batches to the other tasks,
/// writes the dead letters of the records that they reject, and acknowledges each batch to the poller.
/// It lives from the start of an epoch's tasks until the next reset.
class source_task {
public:
  /// How the task reports the failures that it cannot return to a caller.
  struct failure_handlers {
    /// A dead letter has failed. This handler may destroy the task.
    std::function<void(const fault&)> on_dead_letter_failure;
    /// A record is rejected, and there is no dead-letter topic. This handler must not destroy the task.
    std::function<void(error)> on_rejection;
  };

  source_task(const region_rules& rules, region_effects& effects, partition_table& partitions, retry_tracker& retries,
              region_reporter& reporter, region_epoch epoch, topology shape, failure_handlers handlers);
  source_task(const source_task&) = delete;
  source_task& operator=(const source_task&) = delete;
  ~source_task() = default;

  [[nodiscard]] const topology& shape() const { return output_.shape(); }
  [[nodiscard]] checkpoint_schedule& schedule() { return schedule_; }

  /// Gives null unless the region has time.
  [[nodiscard]] timed_link* timed() { return timed_ ? &*timed_ : nullptr; }

  /// Tells the poller to read those of the partitions that need no checkpoint first.
  void start_reading(const partition_list& sources);

  /// Sends on a batch of a partition that is flowing. Fails if the batch does not follow the one before.
  [[nodiscard]] or_fault<void> deliver(const source_events::batch& next);
  void acknowledge(task_id from, edge_ack ack);
  void send_barrier(const barrier& next) { output_.send_barrier(next); }
  void send_restore(task_id to, restore_request request) const;
  void send_page(task_id to, state_page page) const;
  /// Tells all tasks to drop their state of the partitions.
  void drop_state(partition_list sources) const;

  /// Turns the fault that a task has sent into the reason for the reset.
  [[nodiscard]] fault note_task_fault(task_id from, fault problem);

  /// Whether a checkpoint must wait although all tasks have sent their state.
  [[nodiscard]] bool has_work_in_flight() const { return timed_ ? timed_->is_writing() : !in_flight_.empty(); }
  [[nodiscard]] std::size_t records_in_flight() const;
  /// The number of records in the largest batch that is in flight.
  [[nodiscard]] std::size_t largest_batch() const;

  /// Acknowledges the batches in flight to return their credit. The poller must have closed all partitions, so that it
  /// does not take them for handled.
  void return_credit() const;

private:
  void finish_batch(const source_events::batch& handled, const std::vector<record_failure>& notes);
  void write_dead_letter(const source_events::batch& handled, const record_failure& cause, std::function<void()> then);
  [[nodiscard]] fault replay_without(const record_place& place, const error& reason);
  void acknowledge_batch(request_id sent);

  const region_rules* rules_;
  region_effects* effects_;
  partition_table* partitions_;
  retry_tracker* retries_;
  region_reporter* reporter_;
  region_epoch epoch_;
  task_output output_;
  std::optional<timed_link> timed_;
  checkpoint_schedule schedule_;
  /// The answer to a dead letter holds this weakly, and so can tell that the task has ended.
  std::shared_ptr<const failure_handlers> handlers_;
  std::map<request_id, std::size_t> in_flight_; ///< The number of records in each batch.
};

} // namespace weir::detail
