// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/checkpoint_attempt.hpp>
#include <weir/runtime/region/refusal_attempt.hpp>
#include <weir/runtime/region/request_queue.hpp>
#include <weir/runtime/region/restore_attempt.hpp>
#include <weir/runtime/region/upkeep_schedule.hpp>

#include <array>

namespace weir::detail {

/// A coordinator without its actor: it routes the messages of one poller's region to its parts, and decides which
/// attempt comes next. At most one attempt waits at a time. Any failure destroys the attempts and the source task, and
/// starts a new epoch, in which all partitions are taken from the store again. Their local backends stay.
class region_machine {
public:
  region_machine(region_rules rules, region_effects& effects, std::shared_ptr<region_state> state);
  region_machine(const region_machine&) = delete;
  region_machine& operator=(const region_machine&) = delete;
  ~region_machine() = default;

  /// Handles an event from the poller.
  void hear(source_event next);
  /// Handles a message from a task.
  void receive(envelope message);

  /// A task has ended, or cannot be reached.
  void lose_task(const fault& problem);

  /// Checkpoints, and then starts an epoch with the tasks that there are by then.
  void regroup();

  /// Must follow each of the calls above. Returns when the next step is due.
  instant step();

  [[nodiscard]] region_epoch epoch() const { return epoch_; }

  /// Kafka has the output of the partition's records before this offset, so a replay of them writes none.
  [[nodiscard]] offset output_from(const topic_partition& source) const {
    return rules_.has_time() ? first_new_exit_offset : partitions_.output_from(source);
  }

private:
  enum class phase : std::uint8_t { active, backing_off, ended };

  void handle(source_events::granted& event);
  void handle(const source_events::opened& event);
  void handle(const source_events::batch& event);
  void handle(source_events::drained& event);
  void handle(source_events::logs_checked& event);
  void handle(const source_events::gone& event);
  void handle(const source_events::unassigned& event);
  void handle(source_events::region_request& event);
  void handle(source_events::commits& event);
  void handle(const source_events::log_changed& event);
  void handle(const source_events::partition_counts& event);
  void handle(const fault& event);
  void handle(const timed_messages::end_changed& event);

  [[nodiscard]] std::array<const region_attempt*, 3> attempts() const;
  [[nodiscard]] const region_attempt* waiting_attempt() const;
  [[nodiscard]] region_attempt::setup next_attempt();

  void checkpoint_early(task_id asker);
  void hasten_upgrades();
  void choose_work();
  void begin_restore();
  void begin_checkpoint();
  void review_attempts();
  void restore_tasks();
  void finish_restore();
  void finish_checkpoint();

  void reset_on_request();
  void reset_on_timeout(fault problem);
  void reset(const fault& problem);
  void end_epoch();

  region_rules rules_;
  region_effects* effects_;
  partition_table partitions_;
  request_queue requests_{*effects_, partitions_};
  retry_tracker retries_{rules_};
  region_reporter reporter_{*effects_};
  batch_limit batch_limit_{rules_.drain_timeout, rules_.max_batches};
  checkpoint_clock checkpoint_clock_;
  upkeep_schedule upkeep_{rules_, *effects_, partitions_, reporter_,
                          [this](const error& damage) { reset({damage, failure_class::lasting}); }};

  phase phase_ = phase::active;
  instant backoff_until_ = never;
  region_epoch epoch_{1};
  std::uint64_t last_round_ = 0;
  /// A record was rejected without a dead-letter topic, so the next step ends the region.
  std::optional<error> rejection_;

  // These last until the end of the epoch at most. The attempts refer to the source task, so they are destroyed first.
  bool has_producer_ = false;
  std::unique_ptr<source_task> source_; ///< Set once the tasks of this epoch have started.
  std::unique_ptr<restore_attempt> restore_;
  std::unique_ptr<checkpoint_attempt> checkpoint_;
  std::unique_ptr<refusal_attempt> refusal_;
};

} // namespace weir::detail
