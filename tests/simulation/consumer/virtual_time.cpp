// SPDX-License-Identifier: Apache-2.0
#include "virtual_time.hpp"

#include <stdexcept>
#include <utility>

namespace weir::test::simulated {

void virtual_time::spawn(action work) {
  const auto idle = std::ranges::find_if(threads_, [](const thread& next) { return next.stack.is_idle(); });
  auto& chosen = idle == threads_.end() ? threads_.emplace_back() : *idle;
  chosen.stack.assign(std::move(work));
  // Like a thread, it may begin before or after its creator's next step.
  const auto due = now_ + between(0ms, 1ms);
  chosen.is_ready = [this, due] { return now_ >= due; };
  at(due, [] {});
}

bool virtual_time::has_threads() const {
  return std::ranges::any_of(threads_, [](const thread& next) { return !next.stack.is_idle(); });
}

bool virtual_time::wait(const condition& is_over, duration timeout) {
  if (is_over())
    return true;
  const auto deadline = now_ + timeout;
  at(deadline, [] {});
  running_->is_ready = [this, &is_over, deadline] { return now_ >= deadline || is_over(); };
  running_->stack.suspend();
  return is_over();
}

bool virtual_time::resume_a_thread() {
  for (auto& next : threads_) {
    if (!next.is_ready || !next.is_ready())
      continue;
    next.is_ready = nullptr;
    running_ = &next;
    next.stack.resume();
    running_ = nullptr;
    return true;
  }
  return false;
}

bool virtual_time::run_until(const condition& is_over, duration timeout) {
  const auto deadline = now_ + timeout;
  running_ = nullptr; // A thread may have thrown.
  for (int at_once = 0; !is_over(); ++at_once) {
    if (at_once > 10'000)
      throw std::logic_error{"something spins, and no time passes"};
    if (resume_a_thread())
      continue;
    if (scheduled_.empty() || scheduled_.begin()->first > deadline) {
      now_ = deadline;
      return false;
    }
    const auto next = scheduled_.extract(scheduled_.begin());
    if (std::exchange(now_, next.key()) != next.key())
      at_once = 0;
    next.mapped()();
  }
  return true;
}

} // namespace weir::test::simulated
