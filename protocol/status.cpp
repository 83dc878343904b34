// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/status.hpp>

#include <weir/protocol/detail/figures.hpp>

#include <array>

namespace weir {

std::string_view to_string(partition_state state) {
  using enum partition_state;
  switch (state) {
    case starting:
      return "starting";
    case flowing:
      return "flowing";
    case caught_up:
      return "caught up";
    case no_receiver:
      return "no receiver";
    case waiting_for_receiver:
      return "waiting for receiver";
    case waiting_for_budget:
      return "waiting for budget";
    case waiting_for_commit:
      return "waiting for commit";
    case waiting_for_broker:
      return "waiting for broker";
    case paused:
      return "paused";
    case retrying:
      return "retrying";
    case draining:
      return "draining";
    case finished:
      return "finished";
    case rate_limited:
      return "rate limited";
    case waiting_for_transaction:
      return "waiting for transaction";
  }
  return "unknown";
}

std::string_view to_string(consumer_state state) {
  static constexpr std::array names{"reading",     "joining",    "surplus",  "nothing to read",
                                    "no receiver", "restarting", "stopping", "ended"};
  static_assert(names.size() == static_cast<std::size_t>(consumer_state::ended) + 1);
  const auto index = static_cast<std::size_t>(state);
  return index < names.size() ? names.at(index) : "unknown";
}

consumer_counters& consumer_counters::operator+=(const consumer_counters& other) {
  detail::join_figures(detail::counter_figures, *this, other);
  return *this;
}

} // namespace weir
