// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/producer_settings.hpp>
#include <weir/protocol/outgoing.hpp>
#include <weir/runtime/base/time.hpp>
#include <weir/runtime/kafka/types.hpp>

#include <random>

namespace weir::detail {

/// One partition's committed records.
struct rig_log {
  std::vector<raw_message> records;
  offset end{0};
};

/// What the members of a `timed_rig` share: Kafka's logs and commits, both clocks, and the source of chance.
class rig_world {
public:
  rig_world(timestamp start, std::optional<std::uint64_t> seed)
      : wall_time{start}, is_seeded_{seed.has_value()}, random_{seed.value_or(0)} {}

  /// Does nothing if there is such a topic.
  void add_topic(const std::string& topic, std::int32_t partitions);
  [[nodiscard]] const std::map<std::string, std::int32_t>& topics() const { return counts_; }

  /// Gives the records as a producer sends them, with a registry's frames and after its interceptors.
  [[nodiscard]] static expected<record_set> prepare(record_set records, const producer_settings& options);
  /// Throws for an unknown topic or partition.
  void append(const record_set& records);
  /// Also gives each partition that it writes the marker of a transaction, which takes an offset.
  void commit(const std::vector<record_set>& transaction, const commit_map& offsets);

  [[nodiscard]] const rig_log& log(const topic_partition& source) const { return logs_.at(source); }
  [[nodiscard]] stored_commit committed(const topic_partition& source) const;
  /// Rises with each record.
  [[nodiscard]] std::uint64_t appended() const { return appended_; }

  /// A number below `count`. Without a seed it is 0.
  std::size_t draw(std::size_t count) { return is_seeded_ ? random_() % count : 0; }
  /// True once in so many times, and never without a seed.
  bool happens(std::size_t odds) { return is_seeded_ && random_() % odds == 0; }
  [[nodiscard]] bool is_seeded() const { return is_seeded_; }
  std::uint64_t random() { return random_(); }

  timestamp wall_time;
  instant now;

private:
  bool is_seeded_;
  std::mt19937_64 random_;
  std::map<std::string, std::int32_t> counts_;
  std::map<topic_partition, rig_log> logs_;
  commit_map commits_;
  std::set<topic_partition> touched_;
  std::uint64_t appended_ = 0;
};

} // namespace weir::detail
