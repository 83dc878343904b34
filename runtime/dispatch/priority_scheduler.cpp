// SPDX-License-Identifier: Apache-2.0

#include <weir/runtime/dispatch/priority_scheduler.hpp>

#include <algorithm>
#include <tuple>

namespace weir::detail {

priority_scheduler::priority_scheduler(std::span<const std::int64_t> weights, bool is_strict, double least_share)
    : is_strict_{is_strict}, least_share_{least_share} {
  reweigh(weights);
}

void priority_scheduler::reweigh(std::span<const std::int64_t> weights) {
  accounts_.clear();
  ranking_.clear();
  for (const auto weight : weights) {
    ranking_.push_back(accounts_.size());
    accounts_.push_back({weight});
  }
  rank();
}

void priority_scheduler::charge(std::size_t level, std::size_t records) {
  const auto served = accounts_[level];
  for (auto& next : accounts_)
    if (!is_strict_ || next.weight == served.weight)
      next.lead = std::max(next.lead - served.lead, 0.0);
  accounts_[level].lead = static_cast<double>(records) / static_cast<double>(served.weight);
  settle_least_shares(level, static_cast<double>(records));
  rank();
}

void priority_scheduler::settle_least_shares(std::size_t level, double records) {
  if (accounts_[level].owed > 0)
    accounts_[level].owed -= records;
  bool was_passed_over = true;
  for (const auto index : ranking_) {
    auto& owed = accounts_[index].owed;
    was_passed_over = was_passed_over && index != level;
    owed += records * least_share_;
    if (was_passed_over)
      owed = std::min(owed, 0.0);
  }
}

void priority_scheduler::rank() {
  std::ranges::sort(ranking_, {}, [this](std::size_t index) {
    const auto& next = accounts_[index];
    return std::tuple{-std::max(next.owed, 0.0), is_strict_ ? -next.weight : 0, next.lead, -next.weight, index};
  });
}

} // namespace weir::detail
