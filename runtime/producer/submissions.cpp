// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/submissions.hpp>

#include <atomic>

namespace weir::detail {

namespace {

/// Unlike a thread's id, it is never used again.
std::uint64_t thread_number() {
  static std::atomic<std::uint64_t> count = 0;
  thread_local const auto own = ++count;
  return own;
}

} // namespace

submissions::entry::entry(std::shared_ptr<submissions> owner, std::size_t bytes, caller kind, handler then)
    : owner_{std::move(owner)}, bytes_{bytes}, kind_{kind}, then_{std::move(then)}, thread_{thread_number()} {
  std::unique_lock lock{owner_->mutex_};
  // Waking for each set would cost more than sending it. A thread that passed a waiting one could keep it out for ever.
  if (owner_->held_ >= owner_->budget_ || owner_->blocked_ > 0) {
    ++owner_->blocked_;
    owner_->changed_.wait(lock, [this] { return owner_->held_ <= owner_->budget_ / 4 * 3; });
    --owner_->blocked_;
  }
  owner_->held_ += bytes_;
  ++owner_->open_;
  number_ = owner_->next_number_++;
}

submissions::entry::~entry() {
  if (owner_)
    finish(fail(errc::stopped, "the producer has ended"));
}

void submissions::entry::finish(const expected<delivery_report>& outcome) {
  owner_->producer_thread_.store(std::this_thread::get_id(), std::memory_order_relaxed);
  if (then_)
    then_(outcome);
  const auto owner = std::move(owner_);
  const std::scoped_lock lock{owner->mutex_};
  if (!outcome && kind_ == caller::goes_on)
    owner->note_failure({number_, fail(outcome.error())}, thread_);
  if (!outcome && !then_)
    owner->unheard_.note(outcome.error());
  --owner->open_;
  const auto mark = owner->budget_ / 4 * 3;
  bool wakes = std::exchange(owner->held_, owner->held_ - bytes_) > mark && owner->held_ <= mark;
  for (auto* flush : owner->flushes_)
    if (number_ < flush->end && --flush->open == 0)
      wakes = true;
  if (wakes)
    owner->changed_.notify_all();
}

void submissions::note_failure(const failure& next, std::uint64_t thread) {
  constexpr std::size_t max_threads = 10'000; // Threads may end without a flush.
  bool is_taken = false;
  for (auto* flush : flushes_) {
    if (next.number < flush->end) {
      flush->first.keep_earlier(next);
      is_taken = true;
    }
  }
  if (!is_taken)
    unflushed_.keep_earlier(next);
  by_thread_[thread].keep_earlier(next);
  if (by_thread_.size() > max_threads)
    by_thread_.erase(by_thread_.begin());
}

expected<void> submissions::flush() {
  std::unique_lock lock{mutex_};
  waiting_flush own{next_number_, open_, std::exchange(unflushed_, {})};
  flushes_.push_back(&own);
  changed_.wait(lock, [&own] { return own.open == 0; });
  std::erase(flushes_, &own);
  if (const auto mine = by_thread_.extract(thread_number()))
    own.first.keep_earlier(mine.mapped());
  unheard_.write_count();
  return own.first.outcome;
}

} // namespace weir::detail
