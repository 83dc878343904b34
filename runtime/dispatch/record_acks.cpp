// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/dispatch/record_acks.hpp>

#include <utility>

namespace weir::detail {

void record_acks::give_orders(pool_orders orders) {
  const std::scoped_lock lock{mutex_};
  orders_ = std::move(orders);
  ++version_;
}

pool_progress record_acks::take_progress(bool with_done) {
  const std::scoped_lock lock{mutex_};
  auto taken = std::exchange(progress_, {});
  if (!with_done)
    progress_.done = std::exchange(taken.done, {});
  return taken;
}

std::map<key_hash, std::uint64_t> record_acks::waiting_keys() const {
  const std::scoped_lock lock{mutex_};
  return waiting_;
}

bool record_acks::withdraw(key_withdrawal records) {
  const std::scoped_lock lock{mutex_};
  const auto waiting = waiting_.find(hash_key(records.key));
  if (waiting == waiting_.end() || waiting->second >= records.from)
    return false;
  withdrawals_.push_back(std::move(records));
  ++version_;
  return true;
}

bool record_acks::request_skip(offset at) {
  const std::scoped_lock lock{mutex_};
  const auto found = retried_.find(at);
  if (found == retried_.end())
    return false;
  found->second = true;
  ++version_;
  return true;
}

pool_orders record_acks::orders() const {
  const std::scoped_lock lock{mutex_};
  return orders_;
}

std::vector<key_withdrawal> record_acks::take_withdrawals() {
  const std::scoped_lock lock{mutex_};
  return std::exchange(withdrawals_, {});
}

bool record_acks::is_skipped(offset at) const {
  const std::scoped_lock lock{mutex_};
  const auto found = retried_.find(at);
  return found != retried_.end() && found->second;
}

/// A pool with output declares `by_batch`, and the last pool behind it may declare more.
void record_acks::declare(ack_order order) {
  const std::scoped_lock lock{mutex_};
  order_ = std::max(order_.load(), order);
}

void record_acks::note_done(const offset_ranges& done) {
  const std::scoped_lock lock{mutex_};
  for (const auto& [from, to] : done)
    progress_.done.add(from, to);
}

void record_acks::note_left_out(record_failure cause) {
  const std::scoped_lock lock{mutex_};
  progress_.left_out.push_back(std::move(cause));
}

void record_acks::note_calls(std::uint64_t calls, std::uint64_t micros) {
  const std::scoped_lock lock{mutex_};
  progress_.calls += calls;
  progress_.micros += micros;
}

void record_acks::note_retry(offset at) {
  const std::scoped_lock lock{mutex_};
  ++progress_.retries;
  retried_.try_emplace(at);
}

void record_acks::end_retries(offset at) {
  const std::scoped_lock lock{mutex_};
  retried_.erase(at);
}

void record_acks::begin_wait(key_hash key, std::uint64_t sequence) {
  const std::scoped_lock lock{mutex_};
  waiting_[key] = sequence;
}

void record_acks::end_wait(key_hash key) {
  const std::scoped_lock lock{mutex_};
  waiting_.erase(key);
}

} // namespace weir::detail
