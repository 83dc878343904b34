// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/task_record.hpp>
#include <weir/runtime/timed/output_buffer.hpp>
#include <weir/runtime/timed/rekey_format.hpp>

namespace weir::detail {

/// How far a task has come, as it tells the readers of a rekey topic; see `rekey_head`.
struct sender_progress {
  event_time clock = no_time;
  event_time quiet_as_of = no_time;
  bool is_ended = false;

  friend bool operator==(const sender_progress&, const sender_progress&) = default;
};

/// Writes one task's records to one rekey topic. No reader sees them before the next checkpoint, so they wait for that,
/// unless they fill a Kafka record.
class rekey_writer {
public:
  rekey_writer(std::string topic, std::int32_t partitions, std::int32_t sender, output_buffer& output,
               writer_record stored);

  /// If Kafka has the record already, it only takes its number.
  void add(const raw_record& next, event_time watermark, event_time wall_time, bool is_written);

  /// Sends what waits. If there is progress, and it is new, it tells every partition. Returns whether it has written
  /// anything.
  bool announce(const std::optional<sender_progress>& given, event_time wall_time);

  [[nodiscard]] const writer_record& save() const { return stored_; }

private:
  struct open_record {
    std::string bytes = std::string(sizeof(rekey_head), '\0');
    std::uint32_t count = 0;
  };

  void send(std::size_t partition, const sender_progress& progress, event_time wall_time);

  std::string topic_;
  std::int32_t sender_;
  output_buffer* output_;
  writer_record stored_;
  std::vector<open_record> open_;
  std::size_t full_bytes_;
  sender_progress announced_;
};

} // namespace weir::detail
