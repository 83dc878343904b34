// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/timed/input_merge.hpp>

#include <algorithm>

namespace weir::detail {

void input_merge::add(input_lane& lane) {
  lane.rank = static_cast<std::uint32_t>(lanes_.size());
  lanes_.push_back(&lane);
}

bool input_merge::is_later(const entry& left, const entry& right) {
  return left.clock != right.clock ? left.clock > right.clock : left.lane->rank > right.lane->rank;
}

void input_merge::rebuild() {
  heap_.clear();
  for (auto* lane : lanes_)
    heap_.push_back({lane->clock, lane});
  std::ranges::make_heap(heap_, is_later);
  oldest_quiet_ = nullptr;
  is_stale_ = false;
}

input_merge::front input_merge::wait_for(input_lane& lane) {
  if (!lane.fill(true))
    return {outcome::awaited, &lane};
  is_stale_ = true;
  return {outcome::again};
}

input_merge::front input_merge::next() {
  if (is_stale_)
    rebuild();
  while (!heap_.empty()) {
    auto& first = *heap_.front().lane;
    if (!first.has_head && first.clock == heap_.front().clock && first.fill(first.quiet_as_of == no_time) &&
        (!first.has_head || is_stale_))
      return {outcome::again};
    if (first.clock != heap_.front().clock) {
      std::ranges::pop_heap(heap_, is_later);
      heap_.back().clock = first.clock;
      std::ranges::push_heap(heap_, is_later);
    } else if (first.has_head) {
      return oldest_quiet_ && first.seen_at > oldest_quiet_->quiet_as_of ? wait_for(*oldest_quiet_)
                                                                         : front{outcome::head, &first};
    } else if (first.quiet_as_of == no_time) {
      return {outcome::awaited, &first};
    } else {
      std::ranges::pop_heap(heap_, is_later);
      heap_.pop_back();
      if (!oldest_quiet_ || first.quiet_as_of < oldest_quiet_->quiet_as_of)
        oldest_quiet_ = &first;
    }
  }
  for (auto* lane : lanes_)
    if (const auto found = wait_for(*lane); found.found == outcome::again)
      return found;
  return {outcome::quiet};
}

} // namespace weir::detail
