// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/messages.hpp>

#include <functional>
#include <type_traits>

namespace weir {

namespace detail {

template <class Result>
concept listener_result = std::is_void_v<Result> || std::is_same_v<Result, expected<void>> ||
                          std::is_convertible_v<Result, expected<start_offsets>>;

template <class Function>
concept listener_function = requires(Function& function, const assignment_event& event) {
  { function(event) } -> listener_result;
};

} // namespace detail

/// A rebalance listener that is a function, for `consumer_options::on_assignment`.
class assignment_listener {
public:
  assignment_listener() = default;

  /// Takes a function of a `const assignment_event&`. It returns nothing, `start_offsets`, or an `expected` of either.
  /// An exception counts as an error.
  template <class Function>
    requires(!std::is_same_v<Function, assignment_listener>)
  assignment_listener([[maybe_unused]] Function function) {
    static_assert(detail::listener_function<Function>,
                  "a listener must take a const weir::assignment_event&, and return nothing, weir::start_offsets or a "
                  "weir::expected of either");
    if constexpr (detail::listener_function<Function>)
      function_ = [function = std::move(function)](const assignment_event& event) mutable -> expected<start_offsets> {
        using result = decltype(function(event));
        if constexpr (std::is_void_v<result>)
          return function(event), start_offsets{};
        else if constexpr (std::is_same_v<result, expected<void>>)
          return function(event).map([] { return start_offsets{}; });
        else
          return function(event);
      };
  }

  /// Whether there is a function.
  explicit operator bool() const { return function_ != nullptr; }

  /// Calls the function. If that returns no offsets, the result is an empty `start_offsets`.
  expected<start_offsets> operator()(const assignment_event& event) const { return function_(event); }

private:
  std::function<expected<start_offsets>(const assignment_event&)> function_;
};

} // namespace weir
