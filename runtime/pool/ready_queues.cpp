// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/pool/ready_queues.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

/// A search for a queue that suits looks no further than this.
constexpr std::size_t max_search = 64;

} // namespace

std::size_t ready_queues::follow(const topic_partition& source, const pool_orders& orders) {
  const std::string_view topic = orders.weight > 0 ? source.topic : std::string_view{};
  const auto weight = std::max<std::int64_t>(orders.weight, 1);
  auto found = std::ranges::find_if(
      levels_, [&](const level_state& next) { return next.consumer == orders.consumer && next.topic == topic; });
  const bool is_new = found == levels_.end();
  if (is_new)
    found = levels_.insert(found, {orders.consumer, std::string{topic}});
  if (std::exchange(found->limit, orders.limit) != orders.limit)
    found->limited_until = {};
  if (std::exchange(found->weight, weight) != weight || is_new) {
    std::vector<std::int64_t> weights;
    weights.reserve(levels_.size());
    for (const auto& next : levels_)
      weights.push_back(next.weight);
    ranking_.emplace(weights, orders.is_strict, orders.least_share);
  }
  return static_cast<std::size_t>(found - levels_.begin());
}

void ready_queues::add(key_queue& target) {
  auto& level = levels_[target.partition().level];
  add_to(level.ready, target);
  level.unordered += target.has_order ? 0 : target.front().size();
}

key_queue* ready_queues::level_state::take(queue_list::iterator chosen) {
  auto* target = chosen->second;
  ready.erase(chosen);
  unordered -= target->has_order ? 0 : target->front().size();
  return target;
}

key_queue* ready_queues::take(const std::function<bool(const attempt_history&)>& suits, instant now) {
  for (const auto index : ranking_ ? ranking_->ranking() : std::span<const std::size_t>{}) {
    auto& level = levels_[index];
    auto next = now < level.limited_until ? level.ready.end() : level.ready.begin();
    for (std::size_t seen = 0; next != level.ready.end() && seen < max_search; ++next, ++seen)
      if (const auto& history = next->second->front().history; !history.failed_on || suits(history))
        return level.take(next);
  }
  return nullptr;
}

key_queue* ready_queues::take_for_probe(std::minstd_rand& random, instant now) {
  for (std::size_t tried = 0; tried < levels_.size(); ++tried) {
    auto& level = levels_[probes_++ % levels_.size()];
    if (level.ready.empty() || now < level.limited_until)
      continue;
    std::vector<queue_list::iterator> untried;
    for (auto next = level.ready.begin(); next != level.ready.end(); ++next)
      if (!next->second->front().history.failed_on)
        untried.push_back(next);
    return level.take(untried.empty()
                          ? std::next(level.ready.begin(), static_cast<std::ptrdiff_t>(random() % level.ready.size()))
                          : untried[random() % untried.size()]);
  }
  return nullptr;
}

std::vector<key_queue*> ready_queues::take_all() {
  std::vector<key_queue*> all;
  for (auto& level : levels_) {
    for (const auto& [rank, target] : std::exchange(level.ready, {}))
      all.push_back(target);
    level.unordered = 0;
  }
  return all;
}

void ready_queues::charge(std::size_t level, std::size_t records, std::size_t limited, instant now) {
  if (auto& own = levels_[level]; own.limit && limited > 0)
    own.limited_until = own.limit->charge_calls(limited, now);
  if (ranking_ && levels_.size() > 1)
    ranking_->charge(level, records);
}

std::size_t ready_queues::slice(std::size_t level) const {
  return levels_[level].limit ? levels_[level].limit->slice() : SIZE_MAX;
}

instant ready_queues::next_due(instant now) const {
  auto next = never;
  for (const auto& level : levels_)
    if (level.limited_until > now && !level.ready.empty())
      next = std::min(next, level.limited_until);
  return next;
}

bool ready_queues::has_priorities() const {
  return std::ranges::any_of(levels_, [](const level_state& next) { return !next.topic.empty(); });
}

bool ready_queues::has_enough(std::size_t requests, std::size_t request_size) const {
  std::size_t total = 0;
  for (const auto& level : levels_)
    total += level.topic.empty() ? level.requests(request_size) : 0;
  return total >= requests;
}

std::set<std::string> ready_queues::full_topics(std::size_t requests, std::size_t request_size) const {
  std::set<std::string> topics;
  for (const auto& level : levels_)
    if (!level.topic.empty() && level.requests(request_size) >= requests)
      topics.insert(level.topic);
  return topics;
}

} // namespace weir::detail
