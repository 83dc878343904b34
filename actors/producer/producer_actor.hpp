// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/errand.hpp>
#include <weir/runtime/producer/produce_request.hpp>

namespace weir::detail {

/// Spawns a detached producer, which lives until a `stop_request`.
caf::actor spawn_producer_actor(caf::actor_system& system, producer_settings options,
                                std::shared_ptr<kafka::sender> client, std::shared_ptr<waker> wakeup,
                                std::string group = {});

/// The producer of a poller or a coordinator, which ends with this object. Its answers come on its own thread.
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
  expected<caf::actor> actor_; ///< If librdkafka refuses its settings, every call fails with that.
};

} // namespace weir::detail
