// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/waker.hpp>

#include <condition_variable>
#include <deque>
#include <memory>
#include <thread>

namespace weir::detail {

/// Runs blocking calls for a poller, one after the other, and hands their results back to the poller's thread.
class side_thread {
public:
  explicit side_thread(std::shared_ptr<waker> wakeup);
  virtual ~side_thread() = default;

  /// Runs `work()` on this thread, and later `then(result)` inside `collect`.
  /// `work` may outlive the poller, so it must own all that it uses.
  template <class Work, class Then>
  void run(Work work, Then then) {
    push([work = std::move(work), then = std::move(then)]() -> continuation {
      return [result = work(), then]() { then(result); };
    });
  }

  /// Runs the continuations of finished work.
  virtual void collect();

  /// Drops work that has not begun. The destructor then waits only for the call that is under way.
  virtual void cancel() { thread_.request_stop(); }

  [[nodiscard]] bool is_busy() const { return is_busy_; }

  /// Destroys `side` without waiting for the call that is under way.
  static void abandon(std::unique_ptr<side_thread> side);

protected:
  using continuation = std::function<void()>;

  /// Starts no thread, for an `environment` that runs the jobs in its own way.
  side_thread() = default;

private:
  virtual void push(std::function<continuation()> job);
  void serve(const std::stop_token& stop);

  std::shared_ptr<waker> wakeup_;
  std::mutex mutex_;
  std::condition_variable_any pushed_;
  std::deque<std::function<continuation()>> jobs_;
  std::vector<continuation> finished_;
  std::atomic<bool> is_busy_ = false;
  std::jthread thread_;
};

/// Names the calling thread, as `top -H` and debuggers show it. Linux keeps 15 characters.
void name_thread(const char* name);

} // namespace weir::detail
