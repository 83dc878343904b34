// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/timed/stage_context.hpp>

namespace weir::detail {

namespace {

bool fire_first(stage_context::timers& kind, std::uint64_t& fired) {
  const auto at = kind.queue.next();
  std::optional<std::string_view> key;
  if (!kind.queue.pop(key))
    return false;
  ++fired;
  kind.on_fire(at, key);
  return true;
}

} // namespace

stage_context::stage_context(task_scope& scope, const timed_node& about,
                             std::shared_ptr<const checkpoint_reader> reader)
    : task{scope}, node{about}, checkpoint{std::move(reader)}, states{about.schema},
      indexes{{about.schema.stage, about.schema.scope, about.schema.id, {.version = 1}}} {}

void stage_context::add_entries(task_entries& entries) {
  caches.push_back({[&entries] { return entries.capture(); }});
}

stage_context::timers& stage_context::add_timers(timer_kind kind, timer_handler on_fire) {
  auto& added =
      all_timers.emplace_back(timers{kind, {indexes, checkpoint, static_cast<std::uint8_t>(kind)}, std::move(on_fire)});
  caches.push_back({[&added] { return added.queue.capture(); }});
  return added;
}

void stage_context::set_timer(timers& kind, event_time at, std::optional<std::string_view> key) {
  kind.queue.change(at, key, true);
  if (kind.is_wall()) {
    task.next_wall_due = std::min(task.next_wall_due, at);
    return;
  }
  task.next_due = std::min(task.next_due, at + node.lag);
  has_past_ = has_past_ || at <= watermark();
}

bool stage_context::fire(timers& kind) {
  if (!fire_first(kind, task.fired_timers))
    return false;
  fire_past();
  return true;
}

/// A handler may catch up by setting one timer after the other. The task fires those beyond the limit as steps of their
/// own, so that checkpoints go on.
void stage_context::fire_all_past() {
  constexpr int max_fired = 1000;
  is_firing_past_ = true;
  for (int fired = 0; fired < max_fired;) {
    timers* first = nullptr;
    for (auto& next : all_timers)
      if (!next.is_wall() && next.queue.next() <= watermark() && (!first || next.queue.next() < first->queue.next()))
        first = &next;
    if (!first)
      break;
    fired += fire_first(*first, task.fired_timers) ? 1 : 0;
  }
  has_past_ = is_firing_past_ = false;
}

void stage_context::require_done(bool is_done) const {
  if (states.failure)
    throw state_failure{*states.failure};
  if (!is_done)
    throw step_failure{node};
}

void stage_context::fail(failure_cause cause, std::string reason) const {
  task.verdicts().note({task.at, cause, std::move(reason)});
  throw step_failure{node};
}

void stage_context::stop(errc code, const std::string& why) {
  states.fail_with({code, "the stage '" + node.name + "' " + why}, failure_class::lasting);
}

} // namespace weir::detail
