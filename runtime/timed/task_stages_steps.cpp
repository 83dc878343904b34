// SPDX-License-Identifier: Apache-2.0
// The part of `task_stages` that runs a step, and decides what becomes of one that fails.
#include <weir/runtime/region/task_input.hpp>
#include <weir/runtime/timed/task_stages.hpp>

#include <spdlog/fmt/fmt.h>

#include <ranges>

namespace weir::detail {

void task_stages::begin_step(const step_origin& origin) {
  origin_ = origin;
  topic = origin.source && !origin.is_rekeyed ? &origin.source->topic : &lead_.topic;
  at = origin.at;
  record_bytes = origin.raw ? origin.raw->value.value_or("").size() : 0;
  has_effects = false;
  old_marks.clear();
}

record_failure task_stages::take_failure(const step_failure& failure) {
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): a stage notes its failure before it throws.
  auto cause = verdicts().failed_record().value();
  renew_verdicts(policy_);
  for (const auto& [mark, before] : std::views::reverse(old_marks))
    *mark = before;
  if (failure.stage->role != node_role::source && !cause.reason.empty())
    cause.reason = "in the stage '" + failure.stage->name + "': " + cause.reason;
  return cause;
}

std::optional<event_time> task_stages::decode(const step_origin& origin, entry_stage& entry,
                                              const raw_record& raw) try {
  begin_step(origin);
  return entry.decode(raw);
} catch (const step_failure& failure) {
  refuse(origin, take_failure(failure));
  return std::nullopt;
}

/// A record that has used up its attempts has moved the clock, as it did when it was tried.
void task_stages::pass(const step_origin& origin, entry_stage& entry, event_time time) try {
  begin_step(origin);
  if (!worker_->exhausted.empty() && worker_->exhausted.contains({*origin.source, origin.at}))
    refuse(origin, {origin.at, failure_cause::failed, {}});
  else
    entry.pass(time);
} catch (const step_failure& failure) {
  const auto cause = take_failure(failure);
  if (cause.cause == failure_cause::rejected && has_effects) // It is replayed without.
    throw state_failure{
        {{errc::record_failed, cause.reason}, failure_class::record, record_place{*origin.source, origin.at}, true}};
  refuse(origin, cause);
}

void task_stages::refuse(const step_origin& origin, const record_failure& cause) {
  begin_step(origin);
  if (const auto known = worker_->exhausted.find({*origin.source, origin.at}); known != worker_->exhausted.end()) {
    worker_->wants_checkpoint = true; // Later resets then need not replay it.
    set_aside(known->second, *origin.raw, !origin.is_rekeyed);
  } else if (cause.cause == failure_cause::malformed && worker_->policy.drops_malformed) {
    origin.drops->note(cause); // The poller counts and logs it.
  } else if (cause.cause == failure_cause::rejected || worker_->policy.dead_letters(cause.cause)) {
    set_aside(cause, *origin.raw, !origin.is_rekeyed);
  } else {
    throw state_failure{fault_of(*origin.source, cause, false)};
  }
}

void task_stages::set_aside_late(const std::string& reason, const raw_record* derived) {
  const auto* raw = origin_.raw ? origin_.raw : derived;
  if (!raw)
    throw state_failure{{{errc::record_failed, "the result of a timer has no codecs for a dead letter, and " + reason +
                                                   "; connect the stage's late stream"},
                         failure_class::lasting}};
  set_aside({origin_.at, failure_cause::rejected, reason}, *raw, false);
}

void task_stages::set_aside(const record_failure& cause, const raw_record& raw, bool may_redrive) {
  has_effects = true;
  const auto& source = origin_.source ? *origin_.source : lead_;
  const auto& letters = worker_->plan->dead_letter_topic;
  if (origin_.is_written)
    return;
  if (letters.empty())
    throw state_failure{{{errc::record_failed,
                          cause.reason + "; give a dead_letter_topic (--dead-letter-topic) to set such records aside"},
                         failure_class::lasting,
                         record_place{source, cause.at},
                         origin_.source != nullptr}};
  worker_->output.add_letter(letters, source, raw, cause, may_redrive);
}

/// No topic can have these names. With a place, a timer's failures count until a checkpoint has passed it.
topic_partition task_stages::timers_place(bool is_wall) const {
  return {lead_.topic + (is_wall ? "/wall timers" : "/timers"), partition};
}

void task_stages::add_timer_places(offset_map& places) {
  for (const bool is_wall : {false, true})
    find_next_timer(is_wall);
  places[timers_place(false)] = offset{next_due};
  places[timers_place(true)] = offset{next_wall_due};
}

bool task_stages::fire_next_timer(bool is_written) {
  const auto [context, timers] = next_timers_;
  const auto time = timers->queue.next();
  begin_step({.is_written = is_written});
  try {
    return context->fire(*timers);
  } catch (const step_failure& failure) {
    const auto cause = take_failure(failure);
    auto problem = fault_of(timers_place(timers->is_wall()), cause, true);
    problem.place = {timers_place(timers->is_wall()), offset{time + (timers->is_wall() ? 0 : context->node.lag)}};
    problem.is_exact = false;
    problem.reason.message =
        fmt::format("at the timer of the stage '{}' for {}, in the task of {}: {}", context->node.name,
                    format_event_time(time), to_string(lead_), problem.reason.message);
    if (cause.cause == failure_cause::rejected) {
      problem = {{errc::record_failed, problem.reason.message + "; a timer cannot become a dead letter"},
                 failure_class::lasting};
    }
    throw state_failure{std::move(problem)};
  }
}

} // namespace weir::detail
