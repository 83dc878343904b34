// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/receipt.hpp>

#include <algorithm>

namespace weir::detail {

receipt::receipt(policy rules, const std::vector<halt>& condemned) : policy_{std::move(rules)} {
  for (const auto& next : condemned) {
    condemned_.insert(next.at);
    buried_.emplace(next.at, next);
  }
}

void receipt::note(halt next) {
  const std::scoped_lock lock{mutex_};
  if (next.at >= limit())
    return;
  if ((next.cause == halt_cause::malformed && policy_.buries_malformed) ||
      (next.cause == halt_cause::rejected && policy_.buries_rejected)) {
    if (next.at >= buried_to_)
      buried_.try_emplace(next.at, next);
    return;
  }
  if ((next.cause == halt_cause::malformed && policy_.drops_malformed) ||
      (next.cause == halt_cause::failed && policy_.drops_failed)) {
    if (next.at >= taken_)
      dropped_.try_emplace(next.at, next);
    return;
  }
  limit_ = next.at.value;
  halt_ = std::move(next);
}

void receipt::take_dropped(offset end, dropped_records& malformed, dropped_records& failed) {
  const std::scoped_lock lock{mutex_};
  taken_ = std::max(taken_, end);
  for (; !dropped_.empty() && dropped_.begin()->first < end; dropped_.erase(dropped_.begin())) {
    auto& next = dropped_.begin()->second;
    auto& tally = next.cause == halt_cause::malformed ? malformed : failed;
    if (tally.count++ == 0)
      tally = {1, next.at, std::move(next.reason)};
  }
}

std::vector<halt> receipt::take_buried(offset end) {
  const std::scoped_lock lock{mutex_};
  buried_to_ = std::max(buried_to_, end);
  std::vector<halt> taken;
  for (; !buried_.empty() && buried_.begin()->first < end; buried_.erase(buried_.begin()))
    taken.push_back(std::move(buried_.begin()->second));
  return taken;
}

std::vector<halt> receipt::notes() const {
  const std::scoped_lock lock{mutex_};
  std::vector<halt> all;
  for (const auto* kind : {&dropped_, &buried_})
    for (const auto& [at, next] : *kind)
      all.push_back(next);
  if (halt_)
    all.push_back(*halt_);
  return all;
}

std::optional<halt> receipt::halted() const {
  const std::scoped_lock lock{mutex_};
  return halt_;
}

} // namespace weir::detail
