// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/registry/schema_cache.hpp>

#include <weir/runtime/base/side_thread.hpp>

namespace weir::detail::registry {

using std::chrono::steady_clock;

lookup_state schema_cache::get(const std::string& key, const job& call, bool may_block, milliseconds lifetime) {
  std::unique_lock lock{mutex_};
  auto place = by_key_.find(key);
  if (place == by_key_.end()) {
    entries_.push_front({.key = key, .lifetime = lifetime});
    place = by_key_.emplace(entries_.front().key, entries_.begin()).first;
  }
  entries_.splice(entries_.begin(), entries_, place->second);
  auto& target = entries_.front();
  if (const auto now = steady_clock::now(); !target.call && now >= target.due)
    start(target, call, now);
  if (may_block && !target.found) {
    ++target.waiters;
    has_finished_.wait_until(lock, target.asked_at + patience, [&] { return !target.call; });
    --target.waiters;
  }
  const bool is_open = static_cast<bool>(target.call);
  lookup_state state{target.found, target.failure, is_open && target.is_outdated,
                     is_open && steady_clock::now() >= target.asked_at + patience, target.missing_for};
  evict();
  return state;
}

void schema_cache::start(entry& target, const job& call, instant now) {
  if (open_calls_ >= threads_.size() && threads_.size() < max_threads)
    threads_.emplace_back([this](const std::stop_token& stop) { serve(stop); });
  ++open_calls_;
  target.call = call;
  target.asked_at = now;
  target.is_outdated = now > target.due + std::chrono::seconds{1};
  queue_.push_back(&target);
  has_work_.notify_one();
}

void schema_cache::serve(const std::stop_token& stop) {
  name_thread("weir.registry");
  connection via{options_, stop};
  std::unique_lock lock{mutex_};
  while (has_work_.wait(lock, stop, [this] { return !queue_.empty(); }) && !stop.stop_requested()) {
    auto& target = *queue_.front();
    queue_.pop_front();
    const auto call = target.call;
    lock.unlock();
    auto result = call(via);
    lock.lock();
    finish(target, std::move(result));
  }
}

void schema_cache::finish(entry& target, or_call_error<shared_schema> result) {
  const auto now = steady_clock::now();
  --open_calls_;
  target.call = nullptr;
  has_finished_.notify_all();
  const bool is_unknown = !result && result.error().is_unknown_id;
  target.missing_since = is_unknown ? std::min(target.missing_since, now) : never;
  target.missing_for = is_unknown ? std::chrono::floor<milliseconds>(now - target.missing_since) : milliseconds{};
  if (!result) {
    target.failure = std::move(result.error());
    target.backoff = std::clamp(2 * target.backoff, options_->min_backoff, options_->max_backoff);
    target.due = deadline_after(now, std::max(target.backoff, is_unknown ? options_->missing_ttl : milliseconds{}));
    return;
  }
  bytes_ = bytes_ - (target.found ? target.found->about().bytes : 0) + (*result)->about().bytes;
  target.found = std::move(*result);
  target.failure.reset();
  target.backoff = {};
  target.due = deadline_after(now, target.lifetime);
}

void schema_cache::evict() {
  auto last = entries_.end();
  while ((entries_.size() > max_entries || bytes_ > max_bytes) && --last != entries_.begin()) {
    if (last->call || last->waiters > 0)
      continue;
    bytes_ -= last->found ? last->found->about().bytes : 0;
    by_key_.erase(last->key);
    last = entries_.erase(last);
  }
}

} // namespace weir::detail::registry
