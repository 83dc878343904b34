// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/oauth_token.hpp>

#include <atomic>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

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

    [[nodiscard]] bool is_admitted() const { return guard_ != nullptr; }

  private:
    handler_guard* guard_ = nullptr;
  };

  /// Admits no more calls, and waits for those that run on other threads.
  void close();

  /// A loop over records asks this before each one, so that `close` waits for one record and not for a batch.
  [[nodiscard]] bool is_closed() const { return is_closed_.load(std::memory_order_relaxed); }

  /// Whether this thread is inside a call. It must then not wait for work that needs this thread.
  [[nodiscard]] bool is_inside_call() const;

  /// Whether the handle's destructor should let the work in flight finish before it closes the guard.
  [[nodiscard]] bool needs_drain() const { return needs_drain_; }
  void require_drain() { needs_drain_ = true; }

private:
  mutable std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<std::thread::id> callers_;
  std::atomic<bool> is_closed_ = false;
  std::atomic<bool> needs_drain_ = false;
};

using shared_guard = std::shared_ptr<handler_guard>;

/// Gives a provider that fails once `guard` is closed. An empty provider stays empty.
token_provider guard_tokens(token_provider provider, shared_guard guard);

} // namespace weir::detail
