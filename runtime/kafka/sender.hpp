// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/producer_settings.hpp>
#include <weir/protocol/outgoing.hpp>
#include <weir/runtime/base/waker.hpp>
#include <weir/runtime/kafka/cluster.hpp>
#include <weir/runtime/kafka/topic_config.hpp>
#include <weir/runtime/kafka/transaction.hpp>

namespace weir::detail::kafka {

/// Takes the result of one record.
class delivery_slot {
public:
  virtual ~delivery_slot() = default;
  virtual void confirm(delivered place) = 0;
  /// Kafka judges whole batches. `is_alone` says that no other record was in this one's.
  virtual void refuse(error reason, bool is_alone) = 0;
};

/// The client that produces. Its destructor may block.
class sender {
public:
  static expected<std::shared_ptr<sender>> make(const producer_settings& options, std::shared_ptr<waker> wakeup);

  virtual ~sender() = default;

  /// Queues a record. Its bytes and the slot must stay until the slot is filled, in this call or a later one.
  virtual void send(const addressed_record& next, delivery_slot& slot) = 0;

  /// Hands librdkafka the records that `send` has kept back to pass together. Call it after a series of `send`s.
  virtual void dispatch() = 0;

  /// Fills the slots of the records that have a result. Fails after a fatal error of the client.
  virtual expected<void> poll() = 0;

  /// Fails all records that are not confirmed. The next `poll` fills their slots.
  virtual void purge() = 0;

  /// The denied right that made the client or its transaction fail. The records themselves are only purged.
  virtual std::optional<error> denial() = 0;

  /// These three block, and any thread may call them.
  virtual expected<void> transact(const transaction_step& step, const std::string& group) = 0;
  virtual void abort(milliseconds timeout) = 0;
  virtual std::optional<topic_config> config_of(const std::string& topic, milliseconds timeout) = 0;

  [[nodiscard]] virtual kafka::cluster cluster(milliseconds timeout) = 0;
};

} // namespace weir::detail::kafka
