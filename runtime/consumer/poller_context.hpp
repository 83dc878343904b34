// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/messages.hpp>
#include <weir/protocol/outgoing.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/dispatch/dispatcher.hpp>
#include <weir/runtime/kafka/cluster.hpp>
#include <weir/runtime/kafka/transaction.hpp>
#include <weir/runtime/offsets/start_plan.hpp>
#include <weir/runtime/region/source_traffic.hpp>

namespace weir::detail {

class region_link;

/// A poller's way to other actors. A turn must follow each reply.
class poller_port {
public:
  virtual ~poller_port() = default;
  virtual void deliver(receiver_id receiver, request_id sent, const packed_batch& batch) = 0;

  /// Tells the listener. Without one, `then` runs at once.
  virtual void announce(const assignment_event& event, milliseconds timeout,
                        std::function<void(const expected<start_offsets>&)> then) = 0;

  /// Sends a dead letter. `then` never runs at once.
  virtual void produce(record_set records, completion then) = 0;
  virtual void tell_region(source_event next) = 0;
};

/// What the parts of one poller share. Only the poller's thread touches it.
struct poller_context {
  std::shared_ptr<const settings> options;
  std::shared_ptr<start_plan> plan;
  kafka::cluster cluster;
  logger log;
  poller_port* port;
  dispatcher* records;
  side_thread* lookups;
  side_thread* commits; ///< A thread of their own keeps commits in order, and ahead of slow lookups.
  consumer_counters counters{};
  instant now{};                ///< When this turn began.
  std::optional<error> fatal{}; ///< Setting it stops the poller.

  bool is_lasting = false; ///< Starting the poller again would not cure `fatal`.
  region_link* region = nullptr;

  void give_up(error reason, bool lasts = false) {
    if (fatal)
      return;
    fatal = std::move(reason);
    is_lasting = lasts || (region != nullptr && fatal->code == errc::offset_out_of_range);
  }
};

} // namespace weir::detail
