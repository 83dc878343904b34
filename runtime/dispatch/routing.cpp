// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/dispatch/routing.hpp>

#include <algorithm>

namespace weir::detail {

void routing::add(receiver_id receiver) {
  if (!loads_.try_emplace(receiver).second)
    return;
  receivers_.push_back(receiver);
  missing_receivers_ -= std::min<std::size_t>(missing_receivers_, 1);
  spread();
}

void routing::remove(receiver_id receiver) {
  if (loads_.erase(receiver) == 0)
    return;
  std::erase(receivers_, receiver);
  ++missing_receivers_;
  for (auto& [source, route] : routes_)
    if (route == receiver)
      route.reset();
  spread();
}

void routing::open(const topic_partition& source) {
  auto& route = routes_[source];
  if (!route && !receivers_.empty())
    ++loads_[route.emplace(least_loaded(source))];
}

void routing::close(const topic_partition& source) {
  if (const auto node = routes_.extract(source))
    if (const auto route = node.mapped())
      --loads_[*route];
}

std::span<const receiver_id> routing::targets(const topic_partition& source) const {
  if (broadcast_)
    return missing_receivers_ == 0 ? receivers() : std::span<const receiver_id>{};
  const auto& route = routes_.at(source);
  return route ? std::span{&*route, 1} : std::span<const receiver_id>{};
}

/// Ties go by partition number, so that pollers, which do not know of each other, choose different receivers.
receiver_id routing::least_loaded(const topic_partition& source) {
  const auto first = static_cast<std::size_t>(source.partition);
  auto best = receivers_[first % receivers_.size()];
  for (std::size_t i = 1; i < receivers_.size(); ++i)
    if (const auto next = receivers_[(first + i) % receivers_.size()]; loads_[next] < loads_[best])
      best = next;
  return best;
}

void routing::spread() {
  if (receivers_.empty())
    return;
  for (const auto& [source, route] : routes_)
    open(source);
  for (bool moved = true; moved;) {
    moved = false;
    for (auto& [source, route] : routes_) {
      if (const auto better = least_loaded(source); route && loads_[better] + 1 < loads_[*route]) {
        --loads_[*route];
        ++loads_[route.emplace(better)];
        moved = true;
      }
    }
  }
}

} // namespace weir::detail
