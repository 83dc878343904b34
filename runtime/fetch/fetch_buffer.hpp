// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/fetch/fetcher.hpp>
#include <weir/runtime/fetch/leader_epochs.hpp>
#include <weir/runtime/kafka/handles.hpp>

namespace weir::detail::kafka {

/// Copies records out of librdkafka's fetch queue into blocks, until the budget is full.
class fetch_buffer {
public:
  explicit fetch_buffer(const fetch_limits& limits)
      : budget_{limits.budget}, block_size_{limits.batch_size}, block_bytes_{limits.batch_bytes} {}

  /// Empties `queue` as far as the budget allows beside the `held` bytes.
  std::vector<fetched> drain(rd_kafka_t* client, rd_kafka_queue_t* queue, std::size_t held);

  /// The leader epochs that were seen.
  [[nodiscard]] leader_epochs& epochs() { return epochs_; }

private:
  void add(const rd_kafka_message_t& message);
  void add_error(const rd_kafka_message_t& message);
  void add_event(const rd_kafka_message_t& message, fetch_outcome outcome, offset next, const char* text);
  void seal();
  void stage(fetched next);

  std::size_t budget_;
  std::size_t block_size_;
  std::size_t block_bytes_;
  leader_epochs epochs_;

  // Of the drain under way:
  std::size_t held_ = 0;
  record_block block_;
  const rd_kafka_topic_t* block_topic_ = nullptr;
  topic_partition block_source_;
  offset previous_ = no_offset; ///< Of the last message, if that was a record of `block_source_`.
  std::int32_t block_epoch_ = -1;
  std::string headers_;
  std::vector<fetched> staged_;
};

} // namespace weir::detail::kafka
