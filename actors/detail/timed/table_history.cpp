// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/timed/table_history.hpp>

namespace weir::detail {

/// A join's clock may be behind the table's, and its timers' results have the clock of the moment before.
table_history::table_history(stage_context& context, std::chrono::milliseconds history)
    : context_{&context}, kept_for_{history.count() + context.task.max_lag + 1}, index_{context},
      earlier_{context.states, context.checkpoint},
      timers_{&context.add_timers(timer_kind::cleanup, std::bind_front(&table_history::prune, this))} {
  context.add_entries(earlier_);
}

event_time table_history::newest(std::optional<std::string_view> key) {
  const auto* known = index_.find(key);
  return known ? known->newest : no_time;
}

void table_history::set_newest(std::optional<std::string_view> key, event_time time, bool is_deletion) {
  auto& known = index_.change(key);
  known.oldest = known.newest == no_time ? time : known.oldest;
  known.newest = time;
  known.is_deleted = is_deletion;
  if (is_deletion || known.oldest < time)
    context_->set_timer(*timers_, time + kept_for_, key);
}

/// The latest version comes first, so that a scan finds the one at a time at once.
std::string table_history::entry_of(std::optional<std::string_view> key, event_time time) const {
  std::string entry;
  set_element_key(entry, context_->node.schema.id, key);
  append_ordered(entry, -time);
  return entry;
}

void table_history::add_earlier(std::optional<std::string_view> key, event_time time,
                                std::optional<std::string_view> bytes) {
  earlier_.keep_changes();
  earlier_.put({entry_of(key, time), tagged_value({context_->node.schema.type.version, !bytes}, bytes.value_or(""))});
  if (auto& known = index_.change(key); time < known.newest) {
    known.oldest = std::min(known.oldest, time);
    context_->set_timer(*timers_, known.newest + kept_for_, key);
  }
}

std::optional<std::string_view> table_history::find_earlier(std::optional<std::string_view> key, event_time time) {
  const auto* known = index_.find(key);
  found_.clear();
  if (known && known->oldest <= time)
    earlier_.visit({entry_of(key, time), entry_of(key, known->oldest - 1)}, [this](const entry_view& next) {
      found_ = next.value.value_or("");
      return false;
    });
  if (std::string_view tag = found_; found_.empty() || take_tag(tag).is_head)
    return std::nullopt;
  return context_->states.state_bytes(found_);
}

void table_history::prune(event_time at, std::optional<std::string_view> key) {
  const auto* found = index_.find(key);
  if (!found)
    return;
  const auto known = *found;
  const auto horizon = at - kept_for_;
  auto oldest = known.newest <= horizon ? known.newest : no_time; // The version that holds at the horizon stays.
  if (known.oldest < std::min(horizon, known.newest))
    earlier_.visit({entry_of(key, horizon), entry_of(key, known.oldest - 1)}, [&](const entry_view& next) {
      auto time = next.key.substr(next.key.size() - sizeof(event_time));
      if (oldest == no_time)
        oldest = -take_ordered<event_time>(time);
      else
        earlier_.erase(next);
      return true;
    });
  if (known.is_deleted && known.newest <= horizon)
    index_.erase(key);
  else if (oldest != no_time && oldest != known.oldest)
    index_.change(key).oldest = oldest;
  // Unless `history` has been raised, the key has this timer already.
  if (known.newest > horizon && (known.is_deleted || known.oldest < known.newest))
    context_->set_timer(*timers_, known.newest + kept_for_, key);
}

} // namespace weir::detail
