// SPDX-License-Identifier: Apache-2.0
// The part of `timed_task` that takes steps.
#include <weir/runtime/timed/timed_task.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

timed_input& timed_task::wake_input(std::string_view topic) {
  is_blocked_ = false;
  return **std::ranges::find(inputs_, topic, [](const auto& next) -> std::string_view { return next->source().topic; });
}

void timed_task::set_wall_time(event_time now) {
  stages_.wall_time = now;
  if (now < wakes_at_)
    return;
  wakes_at_ = end_of_time;
  is_blocked_ = false;
  for (const auto& input : inputs_)
    input->note_time();
}

/// Not even a timer may fire before that, because a checkpoint counts on a partition that is not read to have no
/// output.
bool timed_task::is_running() const {
  return !is_leaving_ && std::ranges::all_of(inputs_, [](const auto& next) { return next->is_started(); });
}

void timed_task::run(int steps) {
  for (; steps > 0 && !is_blocked_; --steps)
    step();
}

void timed_task::step() {
  if (stages_.next_wall_due <= stages_.wall_time && fire_wall_timer())
    return;
  const auto front = merge_.next();
  if (front.found == input_merge::outcome::again || (is_replaying_ && end_replay()))
    return;
  const bool has_head = front.found == input_merge::outcome::head;
  auto target = has_head ? front.lane->clock : no_time;
  if (front.found == input_merge::outcome::quiet)
    target = quiet_target();
  else if (is_replaying_ && has_head && front.lane->is_written) // The earlier run may have skipped a later time.
    target = std::min(target, written_.watermark());
  target = std::max(target, position_.next_watermark());
  if (stages_.next_due <= target) {
    fire_timer(target, has_head && front.lane->is_written && !written_.is_known());
    return;
  }
  move_clock(target);
  if (has_head)
    take(*front.lane);
  else
    block(front);
}

bool timed_task::fire_wall_timer() {
  stages_.find_next_timer(true);
  if (stages_.next_wall_due > stages_.wall_time)
    return false;
  is_changed_ = true;
  stages_.fire_next_timer(written_.has_wall_timer(stages_.next_wall_due));
  return true;
}

bool timed_task::has_written_input() const {
  return std::ranges::any_of(inputs_, [](const auto& next) { return next->is_behind(); });
}

/// Once the written records are taken, it moves the clock to where the earlier run had it. Returns whether that was a
/// step.
bool timed_task::end_replay() {
  const auto& about = worker_->plan->group.inputs;
  for (std::size_t index = 0; index < inputs_.size(); ++index)
    if (about[index].is_rekey() ? written_.has_rekeyed(position_) : inputs_[index]->is_behind())
      return false;
  const auto target = std::max(written_.watermark(), position_.next_watermark());
  if (stages_.next_due <= target) {
    fire_timer(target, false);
    return true;
  }
  move_clock(target);
  is_replaying_ = false;
  for (const auto& input : inputs_)
    input->note_time();
  return true;
}

/// A timer's results have the clock of the moment before, so that they reach the next stage before its timers of the
/// same time.
void timed_task::fire_timer(event_time target, bool is_written) {
  stages_.find_next_timer(false);
  if (stages_.next_due > target)
    return;
  is_changed_ = true;
  if (stages_.next_due <= stages_.watermark) { // It was set in the past, and belongs to the record before it.
    position_.records += stages_.fire_next_timer(is_written || written_.has_record(position_)) ? 1U : 0U;
    return;
  }
  const std::pair before{position_, last_lane_};
  move_clock(stages_.next_due - 1);
  if (stages_.fire_next_timer(is_written || written_.has_timer(position_))) {
    ++position_.timers;
    return;
  }
  std::tie(position_, last_lane_) = before; // A timer that was cancelled moves no clock.
  stages_.watermark = position_.watermark;
}

void timed_task::move_clock(event_time watermark) {
  if (watermark <= stages_.watermark)
    return;
  stages_.watermark = position_.watermark = watermark;
  position_.records = position_.timers = last_lane_ = 0;
  is_changed_ = true;
}

void timed_task::take(input_lane& lane) {
  const bool is_record = !lane.is_progress;
  if (is_record && stages_.passes_inputs && (lane.clock < stages_.watermark || lane.rank < last_lane_))
    ++counted_.unordered_records;
  const bool is_written = lane.take(written_.has_rekeyed(position_));
  is_changed_ = true;
  if (!is_record)
    return;
  if (!is_written)
    written_.note_new_record();
  if (lane.hash != 0)
    count_rekeyed(lane);
  ++position_.records;
  last_lane_ = std::max(last_lane_, lane.rank);
  quiet_from_.reset();
  closed_stages_ = 0;
}

/// No offset says which records of a rekey topic an earlier run has taken, since it passes senders that are quiet.
void timed_task::count_rekeyed(const input_lane& lane) {
  ++position_.rekeyed;
  position_.senders = static_cast<std::uint32_t>(position_.senders + lane.hash);
  if (is_replaying_ && !written_.fits(position_))
    throw state_failure{{{errc::checkpoint_mismatch,
                          "it cannot catch up with its commit, because the run that made that went on without a quiet "
                          "sender, whose later records would now be lost; restore a later backup, or " +
                              std::string{new_name_advice}},
                         failure_class::lasting}};
}

/// Gives the watermark that the task moves to while all its lanes are passed.
event_time timed_task::quiet_target() {
  const auto& plan = *worker_->plan;
  if (is_replaying_)
    return no_time;
  if (std::ranges::all_of(merge_.lanes(), &input_lane::is_ended)) {
    stages_.find_next_timer(false);
    // A stage's last timer is known only when the stages before it have closed.
    while (plan.closes_at_end && stages_.next_due > closing_to_ && closed_stages_ < stages_.size())
      closing_to_ = std::max(closing_to_, stages_.closing_time(closed_stages_++));
    return stages_.next_due <= closing_to_ ? stages_.next_due : no_time;
  }
  event_time since = no_time;
  for (const auto& input : inputs_)
    since = std::max(since, input->at_end_since());
  if (!plan.when_quiet.advances || since == end_of_time || !is_set(stages_.watermark)) // Senders advance by themselves.
    return no_time;
  if (!quiet_from_ || quiet_from_->first != since)
    quiet_from_ = {since, stages_.watermark};
  return quiet_from_->second + (stages_.wall_time - since);
}

void timed_task::block(const input_merge::front& front) {
  constexpr event_time advance_period = 100;
  is_blocked_ = true;
  is_quiet_ = front.found == input_merge::outcome::quiet;
  awaited_ = front.lane;
  is_ended_ = is_quiet_ ? std::ranges::all_of(merge_.lanes(), &input_lane::is_ended) : awaited_->is_ended;
  wakes_at_ = stages_.next_wall_due;
  for (const auto& input : inputs_)
    wakes_at_ = std::min(wakes_at_, input->note_time());
  if (is_quiet_ && quiet_from_ && !is_ended_)
    wakes_at_ = std::min(wakes_at_, stages_.wall_time + std::min(advance_period, stages_.next_due - stages_.watermark));
  is_blocked_ = !merge_.is_stale();
}

timed_messages::task_report timed_task::report() const {
  timed_messages::task_report report{{lead_, std::nullopt, stages_.stored_timers()}};
  auto& status = report.status;
  if (is_set(stages_.watermark))
    status.watermark = to_timestamp(stages_.watermark);
  if (!is_blocked_)
    return report;
  report.has_waiting_records = std::ranges::any_of(inputs_, [](const auto& next) { return next->has_records(); });
  if (awaited_) {
    const auto [source, phrase] = awaited_->awaited();
    status.awaited = source;
    status.detail = fmt::format("its clock waits for {}{}", phrase,
                                report.has_waiting_records ? ", and records of its other inputs wait too" : "");
  } else if (!quiet_from_ && closed_stages_ == 0) {
    status.awaited = lead_;
    status.detail = "all its inputs are quiet, so its clock waits for a later record of any of them";
  }
  return report;
}

} // namespace weir::detail
