// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/timed/timed_input.hpp>

namespace weir::detail {

/// The records that one task has sent to one partition of a rekey topic.
class sender_lane final : public input_lane {
public:
  /// `read_more` reads on in the partition for this lane's sake, and returns false if it must wait for Kafka.
  sender_lane(const timed_input::setup& given, std::int32_t sender, const sender_record& stored,
              std::function<bool(sender_lane&)> read_more);

  bool fill(bool is_awaited) override;
  bool take(bool is_behind) override;
  [[nodiscard]] std::pair<topic_partition, std::string> awaited() const override;

  /// With `until_end`, the sender's word that it has ended counts from this offset on.
  void set_run_start(offset first);

  /// Queues a Kafka record. Throws `state_failure` unless it directly follows the sender's last.
  void add(offset at, const rekey_head& head, std::string_view records);

  [[nodiscard]] std::size_t bytes() const { return bytes_; }
  [[nodiscard]] bool has_records() const { return queued_to_ > stored_.next; }

  /// `position` is how far the partition has been read.
  [[nodiscard]] offset wanted_from(offset position) const {
    return is_discarding ? next_offset : std::max(next_offset, position);
  }
  [[nodiscard]] sender_record save(offset position) const;
  /// The place by which a fault names the next record: its number, in a topic that is named after the sender.
  [[nodiscard]] record_place next_place() const { return {place_, offset{static_cast<std::int64_t>(stored_.next)}}; }

  offset next_offset;         ///< It has queued all its records before this.
  bool is_discarding = false; ///< One of its records has been passed over, so it takes none until that is read again.

private:
  struct queued_record {
    offset at;
    rekey_head head;
    std::string records;
  };

  [[nodiscard]] event_time clock_at(event_time stamp) const {
    return is_set(stamp) ? stamp - given_.about->delay : no_time;
  }
  void finish_first();
  void follow_progress();

  timed_input::setup given_;
  std::int32_t sender_;
  topic_partition place_;
  entry_stage* entry_;
  std::function<bool(sender_lane&)> read_more_;
  sender_record stored_;    ///< Its `at` and `first` are not kept up to date.
  std::uint64_t queued_to_; ///< The number with which the next Kafka record must begin.
  offset run_start_ = no_offset;
  std::deque<queued_record> queue_;
  std::size_t bytes_ = 0;
  std::optional<std::string_view> rest_; ///< Of the first in the queue, once that is begun.
  stamped_record head_;
};

} // namespace weir::detail
