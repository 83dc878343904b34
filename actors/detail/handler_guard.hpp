// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/interceptor.hpp>

#include <atomic>
#include <memory>

namespace weir::detail {

/// Ties an application's functions to the life of the handle that they were given to. Weir's threads call them only
/// inside an admitted `call`, and the handle's destructor calls `close`. So no function runs once the handle is gone.
class handler_guard {
public:
  /// Counts the calling thread as running the application's functions, unless the guard is closed.
  class call {
  public:
    explicit call(handler_guard& guard);
    call(const call&) = delete;
    call& operator=(const call&) = delete;
    ~call();

    [[nodiscard]] bool is_admitted() const { return is_admitted_; }

  private:
    friend class handler_guard;

    handler_guard* guard_;
    const call* outer_; ///< The call that this thread was inside already, or null.
    bool is_admitted_ = false;
  };

  /// Admits no more calls, and waits for those that run on other threads.
  void close();

  /// Whether the guard of this thread's present call is closed. A loop over records asks this before each one, so that
  /// `close` waits for one record and not for a batch.
  [[nodiscard]] static bool is_call_cancelled() {
    return innermost_ != nullptr && innermost_->guard_->is_closed_.load(std::memory_order_relaxed);
  }

  /// Whether this thread is inside a call. It must then not wait for work that needs this thread.
  [[nodiscard]] bool is_inside_call() const { return own_calls() > 0; }

  /// Whether the handle's destructor should let the work in flight finish before it closes the guard.
  [[nodiscard]] bool needs_drain() const { return needs_drain_; }
  void require_drain() { needs_drain_ = true; }

private:
  [[nodiscard]] int own_calls() const;

  static inline thread_local const call* innermost_ = nullptr;

  std::atomic<int> calls_ = 0;
  std::atomic<bool> is_closed_ = false;
  std::atomic<bool> needs_drain_ = false;
};

using shared_guard = std::shared_ptr<handler_guard>;

/// Makes a `std::function` that returns an `expected` fail with `errc::try_later` once `guard` is closed, so that a
/// record which needs it is not done. An empty function stays empty.
template <class Result, class... Arguments>
void guard_function(std::function<expected<Result>(Arguments...)>& function, const shared_guard& guard) {
  if (function)
    function = [inner = std::move(function), guard](Arguments... arguments) -> expected<Result> {
      const handler_guard::call running{*guard};
      return running.is_admitted() ? inner(arguments...) : fail(errc::try_later, "its owner is destroyed");
    };
}

void guard_interceptors(interceptor_chain& chain, const shared_guard& guard);

} // namespace weir::detail
