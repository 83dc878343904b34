// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/checkpoints.hpp>
#include <weir/actors/producer.hpp>
#include <weir/actors/region.hpp>
#include <weir/protocol/state_bytes.hpp>
#include <weir/testing/detail/or_throw.hpp>

/// For the unit tests of an application's actors and regions. Link `weir::testing`.
///
/// A real consumer reads from a mock of Kafka inside this process. Every call blocks, and throws `std::runtime_error`
/// with the cause if it fails or its time is up.
namespace weir::testing {

/// How a `rig` sets up its topic and its consumer.
struct rig_options {
  /// The number of partitions of the topic.
  std::int32_t partitions = 1;
  /// The consumer's options. The rig sets the brokers, the group, the partitions and the start position. Without topics
  /// it reads `input`.
  consumer_options consumer{};
  /// Gets the assignment events.
  caf::actor listener{};
  /// The longest that a call of the rig waits before it throws.
  std::chrono::milliseconds timeout = std::chrono::seconds{10};
};

/// A rig, apart from its types. It must not outlive its actor system.
class rig_base {
public:
  rig_base(const rig_base&) = delete;
  rig_base& operator=(const rig_base&) = delete;
  /// Stops the consumer and the mock cluster.
  ~rig_base();

  /// Waits until all that was sent is acknowledged.
  void settle() const;

  /// An actor handles the next batch, and then gets it again. A region resets when it meets that batch.
  void fail_next_batch();

  /// Hands all partitions to a new consumer with the same receiver, or with new tasks of the same region.
  void rebalance();

  /// Commits what is done. A region takes a checkpoint, which in a rig it never does by the clock.
  void checkpoint() const;

  /// Takes a region back to its last checkpoint, and waits until it has handled the records since then again.
  void reset() const;

  /// Where a successor would start if all that is done were committed now. In a region, the last checkpoint's offset.
  [[nodiscard]] offset committed(std::int32_t partition = 0) const;

  /// The states of a stage in the last checkpoint, by the bytes of their keys.
  template <class State>
  [[nodiscard]] std::map<std::string, State> states(const std::string& stage, std::int32_t partition = 0) const {
    std::map<std::string, State> found;
    for (const auto& next : stored(partition))
      if (next.stage == stage)
        found.emplace(next.key.value_or(""), detail::or_throw(from_bytes<State>(next.bytes)));
    return found;
  }

  /// What is in a region's output topic, or in the dead-letter topic. What a reset has repeated is there twice.
  template <class Key, class Value>
  [[nodiscard]] std::vector<record<Key, Value>> written(const std::string& topic) const {
    std::vector<record<Key, Value>> all;
    for (const auto& next : read_all(topic))
      all.push_back(detail::or_throw(detail::decode_message<Key, Value>(next)));
    return all;
  }

  /// Gives the consumer, for its status and for commands. `rebalance` invalidates the reference.
  [[nodiscard]] const consumer_base& consumer() const;

protected:
  rig_base(caf::actor_system& system, const rig_options& options, caf::actor receiver,
           const detail::batch_wrapper& wrap);
  rig_base(caf::actor_system& system, const rig_options& options, const region& graph);

  void produce(record_set records);

private:
  class state;

  [[nodiscard]] std::vector<stored_state> stored(std::int32_t partition) const;
  [[nodiscard]] std::vector<raw_message> read_all(const std::string& topic) const;

  std::unique_ptr<state> state_;
};

/// Feeds records of these types to an actor or a region, through a real consumer and a mock of Kafka.
template <class Key, class Value>
class rig : public rig_base {
public:
  /// Starts a consumer for `target`, an actor with a handler for `batch<Key, Value>`.
  template <class Handle>
  rig(caf::actor_system& system, const Handle& target, const rig_options& options = {})
      : rig_base{system, options, caf::actor_cast<caf::actor>(target), detail::as_typed<Key, Value>()} {}

  /// Starts a region, with a temporary checkpoint store, and a temporary state directory if it has one.
  rig(caf::actor_system& system, const region& graph, const rig_options& options = {})
      : rig_base{system, options, graph} {}

  /// Sends records, and does not wait for their receiver. Each partition keeps its last 5 MiB.
  void send(const std::vector<outgoing<Key, Value>>& records) {
    record_set all;
    for (const auto& next : records)
      all.add(next);
    produce(std::move(all));
  }

  /// Sends records, and waits until they are acknowledged.
  void feed(const std::vector<outgoing<Key, Value>>& records) {
    send(records);
    settle();
  }
};

/// Feeds records to an actor, and returns when it has acknowledged them all.
template <class Key, class Value, class Handle>
void feed(caf::actor_system& system, const Handle& target, const std::vector<outgoing<Key, Value>>& records) {
  rig<Key, Value>{system, target}.feed(records);
}

} // namespace weir::testing
