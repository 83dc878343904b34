// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/messages/fetch.hpp>

#include <algorithm>
#include <set>

namespace weir::detail::direct {

/// Follows the aborted transactions that one response lists for a partition, through that response's batches.
class aborted_filter {
public:
  aborted_filter() = default;

  /// Not every broker sorts the list.
  explicit aborted_filter(std::vector<aborted_transaction> listed) : ahead_{std::move(listed)} {
    std::ranges::sort(ahead_, std::greater{}, &aborted_transaction::first);
  }

  /// Whether a batch of `producer` that ends before `next` is part of an aborted transaction.
  bool is_aborted(std::int64_t producer, offset next) {
    for (; !ahead_.empty() && ahead_.back().first < next; ahead_.pop_back())
      open_.insert(ahead_.back().producer);
    return open_.contains(producer);
  }

  void note_abort_marker(std::int64_t producer) { open_.erase(producer); }

private:
  std::vector<aborted_transaction> ahead_; ///< The earliest is last.
  std::set<std::int64_t> open_;
};

} // namespace weir::detail::direct
