// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/region.hpp>
#include <weir/testing/detail/or_throw.hpp>

namespace weir::testing {

/// How a `timed_rig` sets up its topics and runs its region.
struct timed_rig_options {
  /// The number of partitions of each topic. Range: 1 to 1000.
  std::int32_t partitions = 1;
  /// The consumer's options, such as `dead_letter_topic`. The rig sets the brokers, the group and the topics.
  consumer_options consumer{};
  /// The number of members that share the tasks. Range: 1 to 100.
  std::int32_t members = 1;
  /// With a seed, the rig cuts batches at random, delivers them and all messages in a random order, and now and then
  /// takes a checkpoint, resets the region, moves a task or kills a member. The same seed gives the same run.
  std::optional<std::uint64_t> seed{};
  /// Where the wall clock starts; by default at the present time. It then moves only when the test moves it.
  std::optional<timestamp> wall_time{};
  /// The topics that have another number of partitions.
  std::map<std::string, std::int32_t> partitions_of{};
  /// The longest that a call of the rig works before it throws.
  std::chrono::milliseconds timeout = std::chrono::seconds{60};
};

/// Runs a region with time for a test. The real coordinator, tasks and checkpoint store run on the calling thread, on
/// logs in memory that have transactions. So it needs neither a broker nor an actor system, and never sleeps.
///
/// Each call throws `std::runtime_error` with the cause if the region is refused or stops.
class timed_rig {
public:
  /// Starts the region, with a temporary checkpoint store, and a temporary state directory if it has one.
  explicit timed_rig(const region& graph, const timed_rig_options& options = {});
  timed_rig(const timed_rig&) = delete;
  timed_rig& operator=(const timed_rig&) = delete;
  /// Deletes the temporary files.
  ~timed_rig();

  /// Adds records to a topic, and does not run the region. A record without a partition is placed by the murmur2 of its
  /// key, and one without a timestamp gets the wall clock's time.
  template <class Key, class Value>
  void send(const std::string& topic, std::vector<outgoing<Key, Value>> records) {
    record_set all;
    for (auto& next : records) {
      next.topic = topic;
      all.add(next);
    }
    append(std::move(all));
  }

  /// Sends records, and then settles.
  template <class Key, class Value>
  void feed(const std::string& topic, std::vector<outgoing<Key, Value>> records) {
    send(topic, std::move(records));
    settle();
  }

  /// Runs the region until it can do no more, and a checkpoint has committed all that it did.
  void settle();

  /// Sends each partition of each input a heartbeat that takes its clock to this watermark, and settles. If the wall
  /// clock is behind the heartbeats, it moves to them.
  void advance_watermark(timestamp watermark);

  /// Settles, moves the wall clock forward, and settles again.
  void advance_wall_clock(std::chrono::milliseconds time);
  /// The wall clock's time.
  [[nodiscard]] timestamp wall_time() const;

  /// Kills all members, and starts new ones from the store.
  void restart();
  /// The same with another graph, as in a deployment.
  void restart(const region& graph);
  /// Restarts the region with `until_end`, runs it to its end, and restarts it without.
  void run_until_end();

  /// What has been committed to a topic, partition by partition. Each output topic has one.
  template <class Key, class Value>
  [[nodiscard]] std::vector<record<Key, Value>> written(const std::string& topic) const {
    std::vector<record<Key, Value>> all;
    for (const auto& next : read_all(topic))
      all.push_back(detail::or_throw(detail::decode_message<Key, Value>(next)));
    return all;
  }

  /// The states of a stage in the last checkpoint, from all tasks.
  [[nodiscard]] std::vector<stored_state> states(const std::string& stage) const;

  /// The tasks, counters and gauges of the members since they last started.
  [[nodiscard]] consumer_status status() const;

private:
  class state;

  void append(record_set records);
  [[nodiscard]] std::vector<raw_message> read_all(const std::string& topic) const;

  std::unique_ptr<state> state_;
};

} // namespace weir::testing
