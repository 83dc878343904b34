// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/timed/join_buffer.hpp>

namespace weir::detail {

namespace {

/// An entry's key ends in the time, the number of its arrival, and whether it is a left record that awaits a match.
event_time time_of_entry(std::string_view entry) {
  entry.remove_prefix(entry.size() - 2 * sizeof(event_time) - 1);
  return take_ordered<event_time>(entry);
}

bool awaits_match(std::string_view entry) {
  return entry.back() != '\0';
}

} // namespace

join_buffer::join_buffer(stage_context& context, const join_window& window, unmatched_handler on_unmatched)
    : context_{&context}, reach_{window.after.count(), window.before.count()}, grace_{window.grace_period.count()},
      on_unmatched_{std::move(on_unmatched)}, index_{context}, records_{context.states, context.checkpoint},
      timers_{&context.add_timers(on_unmatched_ ? timer_kind::results : timer_kind::cleanup,
                                  std::bind_front(&join_buffer::expire, this))} {
  context.add_entries(records_);
}

void join_buffer::set_entry(std::string& out, std::optional<std::string_view> key, side own, event_time time) const {
  set_element_key(out, context_->node.schema.id, key);
  out += static_cast<char>(own);
  append_ordered(out, time);
}

void join_buffer::join(std::string_view key, side own, event_time time, std::string_view bytes,
                       const record_handler& on_match) {
  context_->task.has_effects = true;
  const auto other = own == left ? right : left;
  auto& known = index_.change(key);
  const auto& others = known.sides.at(other);
  const auto from = std::max(time - reach_.at(other), others.oldest);
  const auto to = std::min(time + reach_.at(own), others.newest);
  const bool is_matched =
      from <= to && (match_only(key, other, others, on_match) || match(key, other, from, to, on_match));

  const auto arrival = known.arrivals++;
  set_entry(from_, key, own, time);
  append_big_endian(from_, arrival);
  from_ += static_cast<char>(own == left && on_unmatched_ && !is_matched);
  value_.clear();
  append_tag(value_, {context_->node.schema.type.version});
  records_.insert(from_, value_ += bytes);
  auto& kept = known.sides.at(own);
  if (time < kept.oldest)
    context_->set_timer(*timers_, end_of(own, time), key);
  kept = {std::min(kept.oldest, time), std::max(kept.newest, time),
          kept.oldest == end_of_time ? std::optional{arrival} : std::nullopt};
  if (own == left)
    timers_->queue.expect(end_of(own, time));
}

/// It leaves several records, and one that awaits its first match, to `match`.
bool join_buffer::match_only(std::string_view key, side other, const side_summary& known,
                             const record_handler& on_match) {
  if (!known.only_arrival)
    return false;
  set_entry(from_, key, other, known.oldest);
  append_big_endian(from_, *known.only_arrival);
  from_ += '\0';
  if (!records_.get(from_, value_))
    return false;
  on_match(known.oldest, context_->states.state_bytes(value_));
  return true;
}

bool join_buffer::match(std::string_view key, side other, event_time from, event_time to,
                        const record_handler& on_match) {
  set_entry(from_, key, other, from);
  set_entry(until_, key, other, to + 1);
  bool is_matched = false;
  records_.visit({from_, until_}, [&](const entry_view& next) {
    is_matched = true;
    if (awaits_match(next.key)) { // The new key is the smaller, so this scan does not meet it.
      records_.erase(next);
      records_.insert(std::string{next.key.substr(0, next.key.size() - 1)} + '\0', next.value.value_or(""));
    }
    on_match(time_of_entry(next.key), context_->states.state_bytes(next.value.value_or("")));
    return true;
  });
  return is_matched;
}

void join_buffer::expire(event_time at, std::optional<std::string_view> key) {
  const auto* found = index_.find(key);
  if (!found)
    return;
  auto sides = found->sides;
  for (const auto own : {left, right}) {
    auto& known = sides.at(own);
    if (end_of(own, known.oldest) > at)
      continue;
    known.oldest = expire_side(at, key, own, known);
    if (known.oldest == end_of_time)
      known = {};
    else
      context_->set_timer(*timers_, end_of(own, known.oldest), key);
  }
  if (sides[left].oldest == end_of_time && sides[right].oldest == end_of_time)
    index_.erase(key);
  else
    index_.change(key).sides = sides;
}

/// Gives the time of the oldest record that is left.
event_time join_buffer::expire_side(event_time at, std::optional<std::string_view> key, side own,
                                    const side_summary& known) {
  set_entry(from_, key, own, known.oldest);
  set_entry(until_, key, own, known.newest + 1);
  auto oldest = end_of_time;
  records_.visit({from_, until_}, [&](const entry_view& next) {
    const auto time = time_of_entry(next.key);
    if (end_of(own, time) > at) {
      oldest = time;
      return false;
    }
    records_.erase(next);
    if (awaits_match(next.key))
      on_unmatched_(key, time, context_->states.state_bytes(next.value.value_or("")));
    return true;
  });
  return oldest;
}

} // namespace weir::detail
