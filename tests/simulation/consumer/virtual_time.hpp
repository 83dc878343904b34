// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "fiber.hpp"

#include <weir/runtime/base/time.hpp>

#include <deque>
#include <map>
#include <random>

namespace weir::test::simulated {

using namespace std::chrono_literals;
using detail::instant;
using duration = instant::duration;
using action = std::function<void()>;
using condition = std::function<bool()>;

/// The clock, the threads and the chance of one history. The seed alone decides what happens in which order.
class virtual_time {
public:
  explicit virtual_time(std::uint32_t seed) : random_{std::mt19937{seed}()} {}

  [[nodiscard]] instant now() const { return now_; }
  [[nodiscard]] duration elapsed() const { return now_ - start; }

  /// Actions that are due at the same time run in the order in which they were given.
  void at(instant due, action next) { scheduled_.emplace(std::max(due, now_), std::move(next)); }
  void after(duration delay, action next) { at(now_ + delay, std::move(next)); }

  /// Runs `work` as a thread would, so that it may `wait`.
  void spawn(action work);
  [[nodiscard]] bool is_in_thread() const { return running_ != nullptr; }
  [[nodiscard]] bool has_threads() const;

  /// For spawned work. Returns whether `is_over` came true in time.
  bool wait(const condition& is_over, duration timeout);

  /// As `wait`, but for the history itself: it runs the actions and threads meanwhile.
  bool run_until(const condition& is_over, duration timeout);

  std::int64_t below(std::int64_t end) { return static_cast<std::int64_t>(random_()) % end; }
  std::size_t index_below(std::size_t end) { return random_() % end; }
  bool one_in(std::int64_t count) { return below(count) == 0; }
  duration between(duration min, duration max) { return min + (max - min) * below(1001) / 1000; }

private:
  static constexpr instant start{1h};

  struct thread {
    fiber stack;
    condition is_ready;
  };

  bool resume_a_thread();

  std::minstd_rand random_;
  instant now_ = start;
  std::multimap<instant, action> scheduled_;
  std::deque<thread> threads_;
  thread* running_ = nullptr;
};

/// A mailbox or a connection: what is posted arrives in order.
class channel {
public:
  explicit channel(virtual_time& time) : time_{&time} {}

  /// `next` runs `delay` after all that was posted before.
  void post(duration delay, action next) {
    hold(delay);
    time_->at(free_at_, std::move(next));
  }

  void hold(duration delay) { free_at_ = std::max(free_at_, time_->now()) + delay; }

private:
  virtual_time* time_;
  instant free_at_;
};

} // namespace weir::test::simulated
