// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/timed/stage_context.hpp>
#include <weir/runtime/timed/rekey_writer.hpp>
#include <weir/runtime/timed/worker_context.hpp>

namespace weir::detail {

/// The stages of one task. It takes records and timers through them, and decides what becomes of those that fail. Its
/// calls throw `state_failure` if the region must reset or stop.
class task_stages final : public task_scope {
public:
  task_stages(worker_context& worker, const topic_partition& lead,
              const std::shared_ptr<const checkpoint_reader>& state, const task_record& stored);

  [[nodiscard]] entry_stage& entry(std::uint32_t stage) { return dynamic_cast<entry_stage&>(stage_at(stage)); }

  /// Decodes a record, and gives its time or `no_time`. Gives nothing if the record has been set aside.
  std::optional<event_time> decode(const step_origin& origin, entry_stage& entry, const raw_record& raw);
  /// Takes the decoded record through the stages.
  void pass(const step_origin& origin, entry_stage& entry, event_time time);
  /// Deals with a record that has failed before any stage has had it.
  void refuse(const step_origin& origin, const record_failure& cause);

  /// Finds the timer that comes next, and makes `next_due` or `next_wall_due` exact.
  void find_next_timer(bool is_wall);
  /// Fires that timer, and returns false if it was cancelled.
  bool fire_next_timer(bool is_written);
  /// The watermark by which all timers that give results have fired in a stage.
  [[nodiscard]] event_time closing_time(std::size_t stage) const;
  [[nodiscard]] std::size_t size() const { return stages_.size(); }

  /// Calls `rekey_writer::announce` for each rekey topic, with the clock of its stage.
  bool announce(std::optional<sender_progress> progress);

  /// Gives the changes of the stages' state, and fills their part of `stored`.
  std::vector<shared_entries> capture(task_record& stored);
  void for_each_cache(const std::function<void(stage_cache&)>& visit);
  /// By how much the stages' memory has grown since the last capture.
  [[nodiscard]] std::size_t added_bytes() const;
  [[nodiscard]] std::uint64_t stored_timers() const;
  /// Adds the places by which faults name this task's timers, as far as they have come.
  void add_timer_places(offset_map& places);

  void write(const stage_context& by, const raw_record& next) override;
  void set_aside_late(const std::string& reason, const raw_record* derived) override;
  timed_stage& stage_at(std::uint32_t index) override;

  offset exit_offset; ///< That of the new records for stages without time.

private:
  struct running_stage {
    std::unique_ptr<stage_context> context;
    std::unique_ptr<timed_stage> stage{};
  };

  void begin_step(const step_origin& origin);
  record_failure take_failure(const step_failure& failure);
  void set_aside(const record_failure& cause, const raw_record& raw, bool may_redrive);
  [[nodiscard]] topic_partition timers_place(bool is_wall) const;

  worker_context* worker_;
  topic_partition lead_;
  ack_state::policy policy_; ///< It lets no failure pass, so that this class decides about each.
  std::vector<running_stage> stages_;
  std::vector<std::pair<stage_context*, stage_context::timers*>> timers_;
  std::pair<stage_context*, stage_context::timers*> next_timers_;
  std::map<std::uint32_t, std::pair<const stage_context*, rekey_writer>> writers_;
  step_origin origin_;
};

} // namespace weir::detail
