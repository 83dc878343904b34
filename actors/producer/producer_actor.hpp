// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/actor_ref.hpp>
#include <weir/runtime/producer/produce_request.hpp>

namespace weir::detail {

/// Records from a sender that keeps to a memory budget of its own, so the producer does not refuse them when it is
/// full.
struct produce_records {
  record_set records;
  produce_handler then; ///< Runs on the producer's thread.
};

/// Asks a producer how many partitions a topic has. The reply is a `std::int32_t`.
struct count_partitions {
  std::string topic;
};

/// Makes a producer take one step of a region's transaction.
struct run_transaction_step {
  transaction_step step;
  completion then; ///< Runs on the producer's thread.
};

using producer_ref = actor_ref<wake, record_set, produce_records, run_transaction_step, count_partitions,
                               update_brokers_request, update_credentials_request, stop_request, json_request>;

/// Spawns a detached producer, which lives until a `stop_request`.
producer_ref spawn_producer_actor(caf::actor_system& system, producer_settings options,
                                  std::shared_ptr<kafka::sender> client, std::shared_ptr<waker> wakeup,
                                  std::string group = {});

/// The producer of a poller or a coordinator, which ends with this object. The callbacks run on the producer's thread.
class own_producer {
public:
  /// The `suffix` makes a transactional id unique.
  own_producer(caf::actor_system& system, const settings& consumer, const std::string& suffix = {});
  own_producer(const own_producer&) = delete;
  own_producer& operator=(const own_producer&) = delete;
  ~own_producer();

  void send(record_set records, produce_handler then) const;
  void transact(transaction_step step, completion then) const;

private:
  expected<producer_ref> actor_; ///< If librdkafka refuses the settings, every call fails with its error.
};

} // namespace weir::detail
