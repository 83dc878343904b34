// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/receipt.hpp>

#include <algorithm>

namespace weir::detail {

void receipt::note(halt next) {
  const std::scoped_lock lock{mutex_};
  if (next.at >= limit())
    return;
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

std::optional<halt> receipt::halted() const {
  const std::scoped_lock lock{mutex_};
  return halt_;
}

} // namespace weir::detail
