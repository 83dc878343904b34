// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/handles.hpp>

namespace weir::detail::kafka {

/// librdkafka notices a truncated log by the leader epoch of the last record, but forgets that when a partition stops.
/// This class keeps the epoch, so that a truncation during a pause is noticed too. Before librdkafka 2.10 it does
/// nothing.
class leader_epochs {
public:
  leader_epochs();

  /// Gives a message's leader epoch, or -1 if that is not known.
  [[nodiscard]] std::int32_t of(const rd_kafka_message_t& record) const { return read_ ? read_(&record) : -1; }

  /// Notes the leader epoch of the record before `next`.
  void note(const topic_partition& source, offset next, std::int32_t leader_epoch);
  void forget(const topic_partition& source) { last_.erase(source); }

  /// Makes a partition that has just started at `from` compare its log with the one that was read, before it fetches.
  void validate(rd_kafka_t* client, const topic_partition& source, offset from);

private:
  struct position {
    offset next;
    std::int32_t leader_epoch = -1;
  };

  std::int32_t (*read_)(const rd_kafka_message_t*) = nullptr;
  void (*write_)(rd_kafka_topic_partition_t*, std::int32_t) = nullptr;
  std::map<topic_partition, position> last_;
};

/// Where a truncated log stops being the one that was read. librdkafka says that only in the text of its error.
std::optional<offset> point_of_divergence(const char* report);

} // namespace weir::detail::kafka
