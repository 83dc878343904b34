// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/timed/task_group.hpp>
#include <weir/runtime/consumer/assignment.hpp>
#include <weir/runtime/consumer/offset_policy.hpp>

namespace weir::detail {

/// Keeps a poller's progress in its region's checkpoints. The coordinator is the poller's only receiver, and says when
/// and where it reads. The group's commits only repeat the checkpoints, so that tools can show the lag.
class checkpoint_policy final : public offset_policy {
public:
  checkpoint_policy(poller_context& context, assignment& partitions, policy_effects& effects);

  [[nodiscard]] std::shared_ptr<const location_search>
  make_search(std::shared_ptr<commit_permit> permit) const override;
  void apply_locations(const location_map& found) override;
  void confirm_position(const topic_partition& source) override { granted_.at(source).is_confirmed = true; }
  [[nodiscard]] bool are_starts_confirmed() const override;

  void deliver(receiver_id receiver, request_id sent, const packed_batch& batch) override;
  void handle_failure(const topic_partition& source, const record_failure& failure) override;

  void commit(instant deadline, completion then) override;
  [[nodiscard]] stored_commit commit_target(const topic_partition& source, const stored_commit& stored) const override;
  void note_missing_commit(const topic_partition& /*source*/) override {}
  void note_expired_commit(const topic_partition& source) override;

  drain_check begin_drain(const partition_list& sources) override;
  void commit_revoked(instant deadline, milliseconds patience, completion then) override;
  /// The next owner goes on from the store, so a late commit cannot harm it.
  bool prepare_release(const partition_list& /*sources*/) override { return true; }
  void release(const topic_partition& source) override;

  void note_topics(const kafka::topic_map& topics) override;
  void handle_replaced_topic(const topic_partition& source) override;
  /// The history keeps the old mark, which shows the truncation, until the store has the refusal.
  void note_truncated_log(const topic_partition& /*source*/, const log_identity& /*log*/) override {}
  void handle_truncation(const topic_partition& source, offset intact_to, offset refilled_to) override;
  [[nodiscard]] std::string advise_skip(const topic_partition& source) const override;

  void apply_change(const desired_state_change& wanted, const settings& before, const change_handler& then) override;
  [[nodiscard]] expected<void> skip_change() const override;
  [[nodiscard]] bool awaits_starts() const override;
  void obey(const source_command& next) override;

  void step() override;
  [[nodiscard]] bool is_finished() const override;
  void close() override;
  [[nodiscard]] bool can_restart_after(const error& failure) const override;

  void add_figures(consumer_status& status) const override;
  void describe(partition_status& status) const override;
  [[nodiscard]] std::string problem() const override { return report_.problem; }

private:
  /// A partition that the coordinator has been told it may read.
  struct granted_partition {
    bool is_confirmed = false; ///< Its log has been seen to fit its checkpoint.
    std::optional<stored_commit> checkpoint{};
    input_end end = input_end::open; ///< As its task knows it.
  };

  /// A drain of the coordinator's that waits for a check of the logs.
  struct open_drain {
    std::uint64_t round = 0;
    std::uint64_t checks = 0;
    instant deadline;
  };

  void tell(source_event next) const { context_->port->tell_region(std::move(next)); }
  void request(region_request_kind kind, offset_map offsets, completion then);
  void request_and_commit(region_request_kind kind, offset_map offsets, const completion& then);
  void answer_when_committed(const expected<void>& stored, const completion& then);
  [[nodiscard]] grant make_grant(const topic_partition& source, const location& found);
  [[nodiscard]] offset checkpointed(const topic_partition& source) const;

  /// Returns false for a partition that is not granted, or is being revoked. With the `mark` of its checkpoint, a
  /// partition delivers only once its log is seen to fit that mark.
  bool start_reading(const topic_partition& source, offset at, const std::optional<log_mark>& mark);
  void stop_reading(const topic_partition& source);

  [[nodiscard]] bool is_all_checkpointed() const;

  // checkpoint_policy_tasks.cpp
  [[nodiscard]] bool is_rekey(const topic_partition& source) const;
  [[nodiscard]] bool is_ended(const topic_partition& source) const;
  void grant_whole_tasks(source_events::granted& granted);
  void check_partition_counts(const source_events::partition_counts& seen) const;
  void check_rekey_topics(const kafka::topic_map& topics);
  [[nodiscard]] expected<void> check_seeks(const offset_map& seeks) const;
  void report_ends();
  void add_tasks(consumer_status& status) const;
  void explain_merge(partition_status& status) const;

  void answer_drain();
  void carry_out(const source_commands::drain& next);
  void carry_out(const source_commands::resume& next);
  void carry_out(const source_commands::stop_delivery& next);
  void carry_out(const source_commands::start& next);
  void carry_out(const source_commands::limit_batches& next);
  void carry_out(const source_commands::acknowledge& next);
  void carry_out(const source_commands::stored& next);
  void carry_out(const source_commands::answer& next);
  void carry_out(const source_commands::read_commits& next);
  void carry_out(const source_commands::report& next) { report_ = next; }
  void carry_out(const source_commands::end_consumer& next);

  poller_context* context_;
  assignment* partitions_;
  policy_effects* effects_;
  std::shared_ptr<const task_layout> tasks_; ///< Null unless the region has time.
  std::map<topic_partition, granted_partition> granted_;
  std::map<std::uint64_t, completion> requests_; ///< Those that the coordinator has yet to answer, by id.
  std::uint64_t last_id_ = 0;
  std::optional<open_drain> drain_;
  instant start_by_; ///< The deferred changes wait until then for added partitions to start.
  source_commands::report report_;

  std::map<topic_partition, grant> waiting_grants_; ///< Those of tasks of which another partition has none yet.
  std::map<std::string, instant> missing_since_;    ///< The rekey topics that the last lookup has not found.
  instant next_ends_;
  bool is_look_due_ = false; ///< A poll is arranged for `next_ends_`.
};

} // namespace weir::detail
