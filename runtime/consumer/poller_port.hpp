// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/messages.hpp>
#include <weir/protocol/outgoing.hpp>
#include <weir/runtime/region/source_traffic.hpp>

namespace weir::detail {

/// Sends a poller's messages to other actors. The owner must call `poller_core::poll_once` after each reply.
class poller_port {
public:
  virtual ~poller_port() = default;
  virtual void deliver(receiver_id receiver, request_id sent, const packed_batch& batch) = 0;

  /// Tells the rebalance listener. Without a listener, `then` runs at once.
  virtual void announce(const assignment_event& event, milliseconds timeout,
                        std::function<void(const expected<start_offsets>&)> then) = 0;

  /// Sends a dead letter. `then` never runs at once.
  virtual void produce(record_set records, completion then) = 0;

  /// Sends an event to the region's coordinator.
  virtual void tell_region(source_event next) = 0;
};

} // namespace weir::detail
