// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "checks.hpp"

#include <functional>
#include <thread>

namespace weir::test {

/// Whether the condition comes true before the deadline.
inline bool eventually(const std::function<bool()>& condition, std::chrono::milliseconds timeout = 60s) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline)
      return false;
    std::this_thread::sleep_for(5ms);
  }
  return true;
}

/// Whether the condition stays true for a time that matters to the test, such as a Kafka timeout.
inline bool holds_for(std::chrono::milliseconds span, const std::function<bool()>& condition) {
  return !eventually([&] { return !condition(); }, span);
}

} // namespace weir::test

#define AWAIT(...) BOOST_REQUIRE_MESSAGE(weir::test::eventually([&] { return __VA_ARGS__; }), "never: " #__VA_ARGS__)
