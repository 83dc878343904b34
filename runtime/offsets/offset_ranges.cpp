// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/offsets/offset_ranges.hpp>

#include <algorithm>
#include <utility>

namespace weir::detail {

void offset_ranges::add(offset from, offset to) {
  if (from >= to)
    return;
  auto next = ranges_.upper_bound(from);
  const auto merged = next != ranges_.begin() && std::prev(next)->second >= from ? std::prev(next)
                                                                                 : ranges_.emplace_hint(next, from, to);
  merged->second = std::max(merged->second, to);
  for (; next != ranges_.end() && next->first <= merged->second; next = ranges_.erase(next))
    merged->second = std::max(merged->second, next->second);
}

void offset_ranges::erase(offset from, offset to) {
  if (from >= to)
    return;
  auto next = ranges_.lower_bound(from);
  auto reached = no_offset;
  if (next != ranges_.begin() && std::prev(next)->second > from)
    reached = std::exchange(std::prev(next)->second, from);
  for (; next != ranges_.end() && next->first < to; next = ranges_.erase(next))
    reached = next->second;
  if (reached > to)
    ranges_.emplace_hint(next, to, reached);
}

offset offset_ranges::next_gap(offset at) const {
  const auto next = ranges_.upper_bound(at);
  return next == ranges_.begin() ? at : std::max(at, std::prev(next)->second);
}

bool offset_ranges::intersects(offset from, offset to) const {
  const auto next = ranges_.lower_bound(to);
  return next != ranges_.begin() && std::prev(next)->second > from;
}

} // namespace weir::detail
