// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/ack_state.hpp>

#include <algorithm>

namespace weir::detail {

ack_state::ack_state(policy rules, const std::vector<record_failure>& exhausted, std::shared_ptr<record_acks> acks)
    : policy_{std::move(rules)}, acks_{std::move(acks)} {
  for (const auto& next : exhausted) {
    exhausted_.insert(next.at);
    dead_lettered_.emplace(next.at, next);
  }
}

void ack_state::note(record_failure next) {
  const std::scoped_lock lock{mutex_};
  if (next.at >= limit())
    return;
  if (policy_.dead_letters(next.cause)) {
    if (next.at >= dead_lettered_to_)
      dead_lettered_.try_emplace(next.at, next);
    return;
  }
  if (policy_.drops(next.cause)) {
    if (next.at >= taken_)
      dropped_.try_emplace(next.at, next);
    return;
  }
  limit_ = next.at.value;
  record_failure_ = std::move(next);
}

void ack_state::take_dropped(offset end, dropped_records& malformed, dropped_records& failed) {
  const std::scoped_lock lock{mutex_};
  taken_ = std::max(taken_, end);
  for (; !dropped_.empty() && dropped_.begin()->first < end; dropped_.erase(dropped_.begin())) {
    auto& next = dropped_.begin()->second;
    auto& tally = next.cause == failure_cause::malformed ? malformed : failed;
    if (tally.count++ == 0)
      tally = {1, next.at, std::move(next.reason)};
  }
}

std::vector<record_failure> ack_state::take_dead_lettered(offset end) {
  const std::scoped_lock lock{mutex_};
  dead_lettered_to_ = std::max(dead_lettered_to_, end);
  std::vector<record_failure> taken;
  for (; !dead_lettered_.empty() && dead_lettered_.begin()->first < end; dead_lettered_.erase(dead_lettered_.begin()))
    taken.push_back(std::move(dead_lettered_.begin()->second));
  return taken;
}

std::vector<record_failure> ack_state::notes() const {
  const std::scoped_lock lock{mutex_};
  std::vector<record_failure> all;
  for (const auto* kind : {&dropped_, &dead_lettered_})
    for (const auto& [at, next] : *kind)
      all.push_back(next);
  if (record_failure_)
    all.push_back(*record_failure_);
  return all;
}

bool ack_state::has_left_out() const {
  const std::scoped_lock lock{mutex_};
  return !dropped_.empty() || !dead_lettered_.empty();
}

std::optional<record_failure> ack_state::failed_record() const {
  const std::scoped_lock lock{mutex_};
  return record_failure_;
}

} // namespace weir::detail
