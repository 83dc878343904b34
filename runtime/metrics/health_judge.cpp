// SPDX-License-Identifier: Apache-2.0

#include <weir/runtime/metrics/health_judge.hpp>

#include <weir/config/values.hpp>

#include <algorithm>

namespace weir {
namespace {

health_state health_of(partition_state state) {
  using enum partition_state;
  if (state == caught_up || state == finished)
    return health_state::idle;
  if (state == flowing || state == waiting_for_commit || state == draining)
    return health_state::working;
  if (state == starting)
    return health_state::starting;
  return state == waiting_for_broker ? health_state::waiting_for_brokers : health_state::held_back;
}

std::string explain(const partition_status& partition) {
  return to_string(partition.source) + ": " + std::string{to_string(partition.state)} +
         (partition.detail.empty() ? "" : ": " + partition.detail);
}

health health_of(const consumer_status& status) {
  using enum health_state;
  if (status.state >= consumer_state::stopping)
    return {ended};
  if (status.state == consumer_state::surplus || status.state == consumer_state::nothing_to_read)
    return {idle, status.detail};
  if (status.state != consumer_state::reading)
    return {status.state == consumer_state::joining && !status.detail.empty() ? waiting_for_brokers : starting,
            status.detail};
  // A consumer that has work for its receivers is of use, whatever its other partitions wait for.
  for (const auto wanted : {held_back, working, waiting_for_brokers, starting})
    for (const auto& next : status.partitions)
      if (health_of(next.state) == wanted)
        return {wanted, wanted == working ? "" : explain(next)};
  return {idle};
}

} // namespace

health detail::health_judge::judge(const consumer_status& status, clock::time_point now) {
  silent_since_.reset();
  last_ = health_of(status);
  const auto earlier = std::exchange(stalls_, {});
  for (const auto& next : status.partitions) {
    const auto known = earlier.find(next.source);

    if (!next.is_stalled)
      continue;
    const auto since = known != earlier.end() && known->second.at == next.done ? known->second.since : now;
    stalls_[next.source] = {next.done, since};
    if (now - since >= stuck_after_ && last_.state < health_state::ended)
      last_ = {health_state::stuck, "no progress for " + format_duration(stuck_after_) + " in " + explain(next)};
  }
  return last_;
}

health detail::health_judge::judge_silence(clock::time_point now) {
  const auto since = silent_since_.value_or(now);
  silent_since_ = since;
  if (now - since < stuck_after_)
    return last_;
  return {health_state::stuck, "a poller has not answered for " + format_duration(stuck_after_)};
}

} // namespace weir
