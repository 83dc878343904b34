// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/timed/state_expiry.hpp>

namespace weir::detail {

state_expiry::state_expiry(stage_context& context, std::optional<std::chrono::milliseconds> ttl, bool is_wall,
                           eraser erase)
    : context_{&context}, ttl_{ttl ? ttl->count() : 0}, is_wall_{is_wall}, erase_{std::move(erase)},
      deadlines_{context},
      timers_{&context.add_timers(timer_kind::cleanup, std::bind_front(&state_expiry::fire, this, false))},
      wall_timers_{&context.add_timers(timer_kind::wall_cleanup, std::bind_front(&state_expiry::fire, this, true))},
      is_used_{ttl || timers_->queue.stored() + wall_timers_->queue.stored() > 0} {}

void state_expiry::check(std::optional<std::string_view> key) {
  if (!is_wall_ || ttl_ == 0)
    return;
  if (const auto* deadline = deadlines_.find(key); deadline && deadline->is_wall && deadline->at <= now()) {
    context_->task.has_effects = true;
    erase_(key);
    deadlines_.erase(key);
  }
}

void state_expiry::renew(std::optional<std::string_view> key, event_time time) {
  const auto next = std::max(is_wall_ ? no_time : time, now()) + ttl_;
  const auto* known = deadlines_.find(key);
  if (ttl_ == 0) {
    if (known)
      deadlines_.erase(key);
    return;
  }
  const bool has_timer = known != nullptr && known->is_wall == is_wall_ && known->ttl == ttl_;
  if (has_timer && known->at >= next)
    return;
  deadlines_.change(key) = {next, ttl_, is_wall_};
  if (!has_timer)
    context_->set_timer(is_wall_ ? *wall_timers_ : *timers_, next, key);
}

void state_expiry::start(std::optional<std::string_view> key) {
  if (!deadlines_.find(key))
    renew(key, no_time);
}

void state_expiry::fire(bool is_wall, event_time at, std::optional<std::string_view> key) {
  const auto* deadline = deadlines_.find(key);
  if (!deadline || deadline->is_wall != is_wall)
    return;
  if (deadline->at > at) {
    context_->set_timer(is_wall ? *wall_timers_ : *timers_, deadline->at, key);
    return;
  }
  if (ttl_ > 0)
    erase_(key);
  deadlines_.erase(key);
}

} // namespace weir::detail
