// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/timed/timed_input.hpp>
#include <weir/runtime/timed/written_output.hpp>

namespace weir::detail {

/// Partition n of each input of a group. It merges their records, keeps the clock, and fires the timers. Each step runs
/// to its end before the next begins, so the results depend only on the logs. Its calls throw `state_failure`.
class timed_task {
public:
  /// The request must have all the task's partitions.
  timed_task(worker_context& worker, std::int32_t partition, const restore_request& request);
  timed_task(const timed_task&) = delete;
  timed_task& operator=(const timed_task&) = delete;
  ~timed_task() = default;

  /// Gives an input to be told something, after which the task may have a step to take.
  timed_input& wake_input(std::string_view topic);
  void set_wall_time(event_time now);

  /// Whether it may have a step to take.
  [[nodiscard]] bool is_ready() const { return !is_blocked_ && is_running(); }
  /// Takes up to so many steps.
  void run(int steps);
  /// When it may become ready by itself, on the wall clock.
  [[nodiscard]] event_time wakes_at() const { return is_running() ? wakes_at_ : end_of_time; }

  /// Tells the readers of its rekey topics how far it has come.
  void announce();
  void capture(const barrier& next, captured_state& captured);
  /// Gives up its batches.
  void release();

  [[nodiscard]] bool is_ended() const { return is_blocked_ && is_ended_ && is_running(); }
  [[nodiscard]] timed_messages::task_report report() const;
  [[nodiscard]] task_stages& stages() { return stages_; }

private:
  timed_task(worker_context& worker, std::int32_t partition, const restore_request& request,
             const committed_clock& committed);

  [[nodiscard]] bool is_running() const;
  [[nodiscard]] bool has_written_input() const;
  void step();
  bool fire_wall_timer();
  bool end_replay();
  void count_rekeyed(const input_lane& lane);
  void take(input_lane& lane);
  void fire_timer(event_time target, bool is_written);
  void block(const input_merge::front& front);
  event_time quiet_target();
  void move_clock(event_time watermark);
  void store(std::vector<input_record> inputs, stage_states& changed);

  worker_context* worker_;
  topic_partition lead_;
  std::vector<task_entry> entries_; ///< For each input.
  task_record record_;
  task_stages stages_;
  input_merge merge_;
  placement_check placement_;
  std::vector<std::unique_ptr<timed_input>> inputs_;

  clock_position position_; ///< Its watermark is that of the stages.
  std::uint32_t last_lane_;
  written_output written_;
  /// The run that it catches up with may have passed an input, or closed its windows at an end. So it first takes only
  /// the records that that run took, and the others cannot vanish into results that are written already.
  bool is_replaying_;
  offset_map positions_; ///< As the last checkpoint has them.
  consumer_counters counted_;
  bool is_changed_ = false;
  bool is_leaving_ = false;

  bool is_blocked_ = false;
  bool is_ended_ = false;
  bool is_quiet_ = false;
  const input_lane* awaited_ = nullptr;
  event_time wakes_at_ = end_of_time;

  std::optional<std::pair<event_time, event_time>>
      quiet_from_;                ///< The wall time and the watermark when all inputs had ended.
  std::size_t closed_stages_ = 0; ///< For `close_at_end`.
  event_time closing_to_ = no_time;
};

} // namespace weir::detail
