// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/fetch/fetcher.hpp>
#include <weir/runtime/fetch/leader_epochs.hpp>
#include <weir/runtime/kafka/handles.hpp>

namespace weir::detail::kafka {

/// Copies records out of librdkafka's fetch queue into blocks, until the budget is full. Any thread may drain.
class fetch_buffer {
public:
  /// What one `drain` has done.
  struct fetch_result {
    std::size_t footprint = 0; ///< About what the records took inside librdkafka.
    std::size_t room = 0;      ///< What is left of the budget.
    bool has_items = false;    ///< Whether the drain has added something for `take`.

    [[nodiscard]] bool is_full() const { return room == 0; }
  };

  fetch_buffer(const fetch_limits& limits, bool is_tuned)
      : budget_{limits.budget}, block_size_{limits.batch_size}, block_bytes_{limits.batch_bytes}, is_tuned_{is_tuned} {}

  /// Empties `queue` as far as the budget allows. Only one thread may drain at a time. `take` gives all of a drain or
  /// nothing, since a later record may show that an earlier one is damaged.
  fetch_result drain(rd_kafka_t* client, rd_kafka_queue_t* queue);

  /// Says how much of the budget is in use outside. Returns whether some is left.
  bool set_held(std::size_t held);

  /// Gives the finished blocks. They count as held until the next `set_held`.
  std::vector<fetched> take();

  void discard(const topic_partition& source);

  /// The leader epochs that were seen. Do not use them during a drain.
  [[nodiscard]] leader_epochs& epochs() { return epochs_; }

private:
  [[nodiscard]] std::size_t room() const; ///< Call it with the mutex held.
  void add(const rd_kafka_message_t& message);
  void add_error(const rd_kafka_message_t& message);
  void add_event(const rd_kafka_message_t& message, fetch_outcome outcome, offset next, const char* text);
  void seal();
  void stage(fetched next);

  std::size_t budget_;
  std::size_t block_size_;
  std::size_t block_bytes_;
  bool is_tuned_;
  leader_epochs epochs_;

  // Of the drain under way:
  fetch_result fetch_result_;
  record_block block_;
  const rd_kafka_topic_t* block_topic_ = nullptr;
  topic_partition block_source_;
  offset previous_ = no_offset; ///< Of the last message, if that was a record of `block_source_`.
  std::int32_t block_epoch_ = -1;
  std::string headers_;
  std::vector<fetched> staged_;

  mutable std::mutex mutex_;
  std::vector<fetched> ready_;
  std::size_t ready_bytes_ = 0;
  std::size_t staged_bytes_ = 0;
  std::size_t held_ = 0;
};

} // namespace weir::detail::kafka
