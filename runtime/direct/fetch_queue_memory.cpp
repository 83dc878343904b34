// SPDX-License-Identifier: Apache-2.0
// The part of `fetch_queue` that keeps blocked partitions from holding up the fetches of the others.
#include <weir/runtime/direct/fetch_queue.hpp>

namespace weir::detail::direct {

std::size_t fetch_queue::room_for_copies() const {
  return min_room_for_copies_ + (budget_ - std::min(held_, budget_)) / 2;
}

/// Call this when no partition that has batches can use them. A receiver that is only slow causes no copying.
void fetch_queue::free_responses(const kafka::fetch_demand& demand) {
  const auto is_waiting = [&demand](const auto& entry) {
    const auto& [source, target] = entry;
    return target.bytes == 0 && !target.is_paused && target.position != no_offset && demand.is_awaited(source);
  };
  if (buffers_->used() < allowance_ / 4 || std::ranges::none_of(partitions_, is_waiting))
    return;
  for (auto& [source, target] : partitions_)
    if (target.bytes > 0)
      copy_out(target);
}

void fetch_queue::copy_out(partition& target) {
  for (auto& next : target.arrivals) {
    auto& batches = next.batches.rest;
    if (next.copied > 0 || batches.empty())
      continue;
    if (copied_ + batches.size() > room_for_copies()) {
      drop(target);
      return;
    }
    auto copy = make_buffer(batches.size());
    batches = {copy.get(), batches.copy(copy.get(), batches.size())};
    next.buffer = std::move(copy);
    next.copied = batches.size() + sizeof next;
    copied_ += next.copied;
  }
  if (copied_ > room_for_copies() / 2 && !std::exchange(target.is_deferred, true))
    effects_->defer_fetching(target.source);
}

void fetch_queue::drop(partition& target) {
  clear(target);
  target.is_deferred = true;
  effects_->fetch_from(target.source, target.position);
  effects_->defer_fetching(target.source);
  enlist(target);
}

/// Paused partitions give way first.
void fetch_queue::drop_copies() {
  for (const bool is_paused : {true, false})
    for (auto& [source, target] : partitions_)
      if (copied_ > room_for_copies() && target.is_paused == is_paused &&
          std::ranges::any_of(target.arrivals, [](const waiting_arrival& next) { return next.copied > 0; }))
        drop(target);
}

} // namespace weir::detail::direct
