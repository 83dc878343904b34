// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>

#include <map>
#include <optional>
#include <vector>

namespace weir::detail {

/// Releases numbered items in the order of their numbers. The lowest waits for its predecessor until its timeout, or
/// until more than `capacity` wait. Nothing is known of what precedes the first, so the first always waits.
template <class Item>
class stream_order {
public:
  stream_order(std::size_t capacity, milliseconds timeout) : capacity_{capacity}, timeout_{timeout} {}

  /// Whether a greater number has been released. A late item is released at once.
  [[nodiscard]] bool is_late(std::int64_t number) const { return last_ && number < *last_; }

  /// Forgets which numbers have been released.
  void restart() { last_.reset(); }

  void add(std::int64_t number, Item item, instant now) {
    held_.emplace(number, entry{std::move(item), now + timeout_});
  }

  /// Appends the items that may go. Returns when the next timeout is due.
  instant step(instant now, std::vector<Item>& released) {
    for (; !held_.empty(); held_.erase(held_.begin())) {
      auto& [number, lowest] = *held_.begin();
      const bool is_next = last_ && (number <= *last_ || number - 1 == *last_);
      if (!is_next && held_.size() <= capacity_ && now < lowest.due)
        return lowest.due;
      last_ = std::max(last_.value_or(number), number);
      release(lowest, released);
    }
    return never;
  }

  /// Appends all items. Their numbers stay, so that an item which closes a gap in time does not count as late.
  void flush(std::vector<Item>& released) {
    for (auto& [number, next] : held_)
      release(next, released);
  }

private:
  struct entry {
    std::optional<Item> item;
    instant due;
  };

  static void release(entry& held, std::vector<Item>& released) {
    if (auto item = std::exchange(held.item, std::nullopt))
      released.push_back(std::move(*item));
  }

  std::size_t capacity_;
  milliseconds timeout_;
  std::multimap<std::int64_t, entry> held_;
  std::optional<std::int64_t> last_;
};

} // namespace weir::detail
