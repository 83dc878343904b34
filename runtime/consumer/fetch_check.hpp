// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/assignment.hpp>
#include <weir/runtime/fetch/fetcher.hpp>

namespace weir::detail {

/// Passes fetched records to the dispatcher only while they continue the log that has been read so far. No checksum
/// covers the offset of a record batch, so offsets must rise, and must lie below the end of the log.
class fetch_check {
public:
  fetch_check(poller_context& context, assignment& partitions) : context_{&context}, partitions_{&partitions} {}

  /// Removes the records that a later `out_of_order` of the same `take` puts in doubt.
  void drop_doubtful(std::vector<kafka::fetched>& taken) const;

  /// These take the outcomes `records` and `end`, which `client` has fetched, `out_of_range` and `truncated`.
  void accept(kafka::fetched next, const kafka::fetcher& client);
  void note_out_of_range(const kafka::fetched& report);
  void note_truncation(const kafka::fetched& report);

  /// Stops fetching, and fails the poller once the records before the damage have been delivered.
  void note_damage(const topic_partition& source, const std::string& problem, bool lasts);

  /// The partition has started or stopped fetching.
  void forget(const topic_partition& source) {
    logs_.erase(source);
    damaged_.erase(source);
  }

  void step();

  /// The damage that the partition has met, or an empty string.
  [[nodiscard]] std::string problem(const topic_partition& source) const;

private:
  struct log_state {
    offset end = no_offset;      ///< The log is known to have reached this far.
    offset past_end = no_offset; ///< A fetched offset that Kafka then said lies past the end of the log.
    std::uint64_t lookup = 0;    ///< The id of the lookup for which the partition is suspended.
  };

  struct damage {
    offset at;
    std::string message;
    bool lasts = false;
  };

  void admit(kafka::fetched next);
  void look_up_end(const topic_partition& source, offset doubted);
  void compare_with_end(const topic_partition& source, offset doubted, offset end);
  void keep_damage(const partition_queue& records, const std::string& problem, bool lasts);
  [[nodiscard]] bool is_held_at(const topic_partition& source, offset position) const;

  poller_context* context_;
  assignment* partitions_;
  std::map<topic_partition, log_state> logs_;
  std::map<topic_partition, damage> damaged_;
  std::uint64_t lookups_ = 0;
};

} // namespace weir::detail
