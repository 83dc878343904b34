// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/messages.hpp>
#include <weir/runtime/base/waker.hpp>
#include <weir/runtime/kafka/cluster.hpp>

namespace weir::detail::kafka {

/// The client that belongs to the group, commits, and answers questions. It never fetches: it confirms each assignment
/// to librdkafka as empty. So no question waits behind a fetch, and no rebalance moves the position of a partition.
/// Without a group id, it only answers questions about topics.
class member {
public:
  static expected<std::unique_ptr<member>> make(const settings& options, std::size_t index,
                                                std::shared_ptr<waker> wakeup);
  virtual ~member() = default;

  /// An empty list ends the subscription.
  virtual expected<void> subscribe(const std::vector<std::string>& topics) = 0;

  /// Serves the client, which must happen within every `max.poll.interval.ms`, and returns the rebalance events. After
  /// a `revoked`, the rebalance waits for `release`. If another event comes first, those partitions are `lost`.
  virtual expected<std::vector<assignment_event>> poll() = 0;

  /// Why the group has last refused this member, until it gives an assignment. librdkafka keeps trying.
  [[nodiscard]] virtual std::string problem() const { return {}; }

  /// Whether `poll` has something to serve.
  [[nodiscard]] virtual bool has_events() const = 0;

  /// Answers the open `revoked`, if there is one.
  virtual void release() = 0;

  /// Leaves the group. It may block for long, and no other call but the cluster's may follow.
  virtual void close() = 0;

  [[nodiscard]] virtual kafka::cluster cluster() = 0;
};

} // namespace weir::detail::kafka
