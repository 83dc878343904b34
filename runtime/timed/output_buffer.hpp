// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/task_output.hpp>

namespace weir::detail {

/// The record of Kafka's that a step handles.
struct step_origin {
  const topic_partition* source = nullptr; ///< Null in a timer's step.
  offset at = no_offset;
  const raw_record* raw = nullptr;
  bool is_rekeyed = false;
  bool is_written = false;    ///< Kafka has the step's output already.
  ack_state* drops = nullptr; ///< That of its batch, unless it is from a rekey topic.
};

/// Collects what the tasks of one worker write, and sends it on in large parts.
class output_buffer {
public:
  output_buffer(task_id self, region_epoch epoch, const topology& shape, post_function post);

  /// The source of `origin` must last until Kafka has confirmed the record.
  void add(std::string_view topic, const raw_record& next, const step_origin& origin);
  void add_rekeyed(std::string_view topic, std::int32_t partition, std::string_view value);
  void add_letter(const std::string& topic, const topic_partition& source, const raw_record& next,
                  const record_failure& cause, bool may_redrive);
  void add_for_stage(std::uint32_t stage, const topic_partition& source, const raw_record& next);

  void flush();
  void send_barrier(const barrier& next) { edges_.send_barrier(next); }

  /// These two throw `state_failure` if the records have failed.
  void note(const timed_messages::written& answer);
  void acknowledge(task_id from, edge_ack ack);

  /// Whether so much is on its way that the tasks must wait.
  [[nodiscard]] bool is_full() const;
  /// Whether the stages without time have handled all that they were sent.
  [[nodiscard]] bool is_handled() const { return open_batches_ == 0; }
  /// The bytes that have gone to rekey topics so far.
  [[nodiscard]] std::size_t rekeyed_bytes() const { return rekeyed_bytes_; }

private:
  using origin_list = std::vector<std::pair<const topic_partition*, offset>>;

  struct sent_set {
    std::size_t bytes;
    origin_list origins;
  };

  void send(record_set& records, origin_list origins, std::string first_letter);

  task_id self_;
  region_epoch epoch_;
  post_function post_;
  task_output edges_;
  record_set records_;
  origin_list origins_;
  record_set rekeyed_;
  record_set letters_;
  std::string first_letter_;
  std::map<std::pair<std::uint32_t, topic_partition>, std::vector<record_block>> batches_;
  std::size_t batch_bytes_ = 0;
  std::size_t open_batches_ = 0;
  std::map<std::uint64_t, sent_set> unconfirmed_;
  std::size_t unconfirmed_bytes_ = 0;
  std::uint64_t sets_ = 0;
  std::size_t rekeyed_bytes_ = 0;
};

} // namespace weir::detail
