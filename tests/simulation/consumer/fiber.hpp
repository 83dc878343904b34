// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <ucontext.h>

#include <exception>
#include <functional>

namespace weir::test::simulated {

/// A stack of its own on the caller's thread, so that a blocking call can wait while the simulation goes on.
/// Boost.Context would need a build of its own for each sanitizer.
class fiber {
public:
  fiber() = default;
  fiber(const fiber&) = delete;
  fiber& operator=(const fiber&) = delete;
  ~fiber();

  /// Gives an idle fiber its next work, which begins at `resume`.
  void assign(std::function<void()> work) { work_ = std::move(work); }

  /// Runs until the work suspends or ends, and throws what it threw.
  void resume();

  /// For the work to call.
  void suspend();

  [[nodiscard]] bool is_idle() const { return !work_; }

private:
  static void enter();
  void note_arrival();

  std::function<void()> work_;
  std::exception_ptr thrown_;
  void* stack_ = nullptr;
  ucontext_t own_{};
  ucontext_t caller_{};

  // For the sanitizers, which must be told of each switch.
  [[maybe_unused]] const void* caller_stack_ = nullptr;
  [[maybe_unused]] std::size_t caller_stack_size_ = 0;
  [[maybe_unused]] void* fake_stack_ = nullptr;
  [[maybe_unused]] void* own_thread_ = nullptr;
  [[maybe_unused]] void* caller_thread_ = nullptr;
};

} // namespace weir::test::simulated
