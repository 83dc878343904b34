// SPDX-License-Identifier: Apache-2.0
// The part of `dispatcher` that exchanges orders and reports about single records with pools.
#include <weir/runtime/dispatch/dispatcher.hpp>

namespace weir::detail {

void dispatcher::note_pool(receiver_id pool, bool wants_more, std::set<std::string> full_topics) {
  credit_.note_pool(pool, wants_more);
  pools_[pool] = std::move(full_topics);
  next_collection_ = next_collection_ == never ? instant{} : next_collection_;
}

/// In strict mode, a pool that has enough of an urgent topic gets no lesser one either. It would begin those records
/// whenever the urgent ones are a moment late.
bool dispatcher::has_enough(receiver_id pool, const std::string& topic) const {
  const auto found = pools_.find(pool);
  return found != pools_.end() && std::ranges::any_of(found->second, [&](const std::string& full) {
           const auto& weights = rules_.priorities;
           return full == topic || (rules_.is_strict && rules_.least_share == 0 && weights.contains(full) &&
                                    weights.contains(topic) && weights.at(full) > weights.at(topic));
         });
}

void dispatcher::limit_done_sets(std::size_t max_bits) {
  if (std::exchange(max_done_bits_, max_bits) != max_bits)
    for (auto& [source, target] : slots_)
      give_orders(target);
}

void dispatcher::give_orders(slot& target) {
  const auto weight = rules_.priorities.find(target.records.source().topic);
  const auto unless_draining = target.is_held ? delivery_phase::paused : delivery_phase::running;
  target.records.give_orders({.retry = rules_.retry,
                              .consumer = rules_.consumer,
                              .is_broadcast = rules_.broadcast,
                              .weight = weight == rules_.priorities.end() ? 0 : weight->second,
                              .is_strict = rules_.is_strict,
                              .least_share = rules_.least_share,
                              .limit = limit_,
                              .phase = target.state == phase::draining ? delivery_phase::draining : unless_draining,
                              .fill_until = target.fill_until},
                             max_done_bits_);
}

void dispatcher::collect(instant now) {
  partition_list pooled; // Settling may open a partition anew.
  for (const auto& [source, target] : slots_)
    if (target.records.is_pooled())
      pooled.push_back(source);
  for (const auto& source : pooled)
    settle(source, [now](partition_queue& records) { return records.collect(now); });
}

/// A pool sends no message for a record, so the poller looks for itself: often while more records depend on it.
instant dispatcher::follow_pools(instant now) {
  constexpr milliseconds short_period{5};
  constexpr milliseconds long_period{50};
  constexpr std::size_t bytes_per_micro = 500; // A collection may copy all that is held.
  if (now < next_collection_)
    return next_collection_;
  const auto before = bytes_;
  collect(now);
  bool is_awaited = false;
  for (const auto& [source, unchanged] : slots_) {
    if (!unchanged.records.needs_done_set() || unchanged.state == phase::draining)
      continue;
    const auto& home = levels_[unchanged.level];
    const bool is_crowded = home.bytes >= rules_.budget / 2;
    is_awaited = is_awaited || is_crowded || unchanged.records.is_held_back();
    change(source, [&](slot& target) {
      target.records.review_keys(is_crowded ? rules_.budget / 4 / home.slots.size() : SIZE_MAX,
                                 target.state != phase::suspended, now);
    });
  }
  const auto cost = std::chrono::microseconds{bytes_ == before ? 0 : bytes_ / bytes_per_micro} +
                    std::chrono::microseconds{10 * slots_.size()};
  next_collection_ = now + cost + (is_awaited && bytes_ != before ? short_period : long_period);
  return next_collection_;
}

} // namespace weir::detail
