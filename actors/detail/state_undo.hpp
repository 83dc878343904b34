// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/state_bytes.hpp>

#include <atomic>
#include <memory>

namespace weir::detail {

/// How many more bytes of state a stage's workers may copy. The allowance outlives a reset of the region.
using copy_allowance = std::shared_ptr<std::atomic<std::int64_t>>;

/// Undoes what a handler has changed before it rejected its record.
///
/// A small state is copied before each record. A large one is copied only once a record has been rejected. Without a
/// copy a rejection resets the region, so the copying stops when it has cost about as much as a reset.
template <class State>
class state_undo {
public:
  explicit state_undo(copy_allowance allowance) : allowance_{std::move(allowance)} {}

  void save(const State& state) {
    if constexpr (is_small) {
      before_ = state;
    } else {
      constexpr std::int64_t fixed_cost = 64;
      before_.reset();
      if (allowance_->load(std::memory_order_relaxed) <= 0)
        return;
      if (auto bytes = to_bytes(state)) {
        allowance_->fetch_sub(std::ssize(*bytes) + fixed_cost, std::memory_order_relaxed);
        before_ = std::move(*bytes);
      }
    }
  }

  /// Returns whether the state is as it was at `save`.
  [[nodiscard]] bool restore(State& state) {
    if constexpr (is_small) {
      if (before_)
        state = *before_;
      return before_.has_value();
    } else {
      constexpr std::int64_t cost_of_a_reset = std::int64_t{64} << 20U;
      allowance_->store(cost_of_a_reset, std::memory_order_relaxed);
      if (!before_)
        return false;
      return to_bytes(state) == *before_ ||
             from_bytes<State>(*before_).map([&state](State saved) { state = std::move(saved); }).has_value();
    }
  }

private:
  static constexpr bool is_small = std::is_trivially_copyable_v<State> && std::is_copy_assignable_v<State> &&
                                   std::is_copy_constructible_v<State> && sizeof(State) <= 256;

  copy_allowance allowance_;
  std::optional<std::conditional_t<is_small, State, std::string>> before_;
};

} // namespace weir::detail
