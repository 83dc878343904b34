// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/base/side_thread.hpp>

#include <pthread.h>

#include <utility>

namespace weir::detail {

side_thread::side_thread(std::shared_ptr<waker> wakeup)
    : wakeup_{std::move(wakeup)}, thread_{[this](const std::stop_token& stop) { serve(stop); }} {}

void side_thread::collect() {
  std::unique_lock lock{mutex_};
  const auto finished = std::exchange(finished_, {});
  lock.unlock();
  for (const auto& next : finished)
    next();
}

void side_thread::abandon(std::unique_ptr<side_thread> side) {
  side->cancel();
  std::unique_lock lock{side->mutex_};
  const bool is_busy = side->is_busy_;
  lock.unlock();
  if (is_busy)
    std::thread{[last = std::move(side)] {}}.detach();
}

void side_thread::push(std::function<continuation()> job) {
  const std::scoped_lock lock{mutex_};
  jobs_.push_back(std::move(job));
  pushed_.notify_one();
}

void side_thread::serve(const std::stop_token& stop) {
  name_thread("weir.side");
  std::unique_lock lock{mutex_};
  while (pushed_.wait(lock, stop, [this] { return !jobs_.empty(); }) && !stop.stop_requested()) {
    const auto job = std::move(jobs_.front());
    jobs_.pop_front();
    is_busy_ = true;
    lock.unlock();
    auto result = job();
    lock.lock();
    is_busy_ = false;
    finished_.push_back(std::move(result));
    wakeup_->wake_up();
  }
}

void name_thread(const char* name) {
  pthread_setname_np(pthread_self(), name);
}

} // namespace weir::detail
