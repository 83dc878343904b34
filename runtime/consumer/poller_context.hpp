// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/consumer/poller_port.hpp>
#include <weir/runtime/dispatch/dispatcher.hpp>
#include <weir/runtime/kafka/cluster.hpp>
#include <weir/runtime/offsets/start_plan.hpp>

namespace weir::detail {

class offset_policy;

/// What the parts of one poller share. Only the poller's thread touches it.
struct poller_context {
  std::shared_ptr<const settings> options;
  std::shared_ptr<start_plan> plan;
  kafka::cluster cluster;
  logger log;
  poller_port* port;
  dispatcher* records;
  side_thread* lookups;
  offset_policy* policy = nullptr; ///< Set once the parts that the policy uses are constructed.
  consumer_counters counters{};
  instant now{};                   ///< When this poll began.
  std::optional<error> fatal{};    ///< Why the poller has failed.
  bool is_fetch_held_back = false; ///< Some fetches wait for the receivers, so they do not show where the logs end.
  bool is_lasting = false;         ///< Starting the poller again would not cure `fatal`.

  /// Makes the poller stop at the end of this poll. Only the first failure is kept.
  void fail_poller(error reason, bool lasts = false) {
    if (fatal)
      return;
    fatal = std::move(reason);
    is_lasting = lasts;
  }
};

} // namespace weir::detail
