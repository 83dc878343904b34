// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/timed/event_time.hpp>

namespace weir::detail {

/// One sequence of records that a task merges: a partition, or one sender's records in a partition of a rekey topic.
class input_lane {
public:
  input_lane() = default;
  input_lane(const input_lane&) = delete;
  input_lane& operator=(const input_lane&) = delete;
  virtual ~input_lane() = default;

  /// Does a bounded amount of work toward a head, and returns false if there is none to do. Only a lane that
  /// `is_awaited` reads past the records of others.
  virtual bool fill(bool is_awaited) = 0;
  /// Takes the head through the stages. `is_behind` says that Kafka has the output of the task's next re-keyed record.
  /// Returns whether Kafka has the head's.
  virtual bool take(bool is_behind) = 0;

  /// The partition that the lane waits for, and a phrase for that.
  [[nodiscard]] virtual std::pair<topic_partition, std::string> awaited() const = 0;

  bool has_head = false;
  bool is_progress = false;   ///< The head only moves the clock, and how often such heads come differs between runs.
  bool is_written = false;    ///< Its offset shows that Kafka has the head's output.
  event_time clock = no_time; ///< With the head, if there is one.
  event_time seen_at = 0;     ///< When the head came, on the wall clock.

  // These two count only if the lane has nothing to fill.
  /// The task may pass the lane for the heads that came until this time.
  event_time quiet_as_of = no_time;
  bool is_ended = false; ///< Nothing comes before `until_end` stops.

  std::uint32_t rank = 0;
  std::uint32_t hash = 0; ///< That of a sender's name, which is odd. It is 0 for the application's partitions.
};

/// Finds the lane whose head comes next: that with the lowest clock, and of equal ones the first. A lane without a head
/// stands in with its present clock, unless it is quiet. So the order depends only on the logs.
class input_merge {
public:
  enum class outcome : std::uint8_t {
    head,    ///< The lane's head comes next.
    awaited, ///< Nothing can be taken before the lane has more.
    quiet,   ///< All lanes are passed.
    again,   ///< It has done some work, and must be asked again.
  };

  struct front {
    outcome found;
    input_lane* lane = nullptr;
  };

  void add(input_lane& lane);

  /// A lane that was passed may have got records.
  void note_records() { is_stale_ = is_stale_ || oldest_quiet_ != nullptr; }

  /// A lane has changed in another way, such as by becoming quiet.
  void note_change() { is_stale_ = true; }

  [[nodiscard]] bool is_stale() const { return is_stale_; }

  front next();

  [[nodiscard]] const std::vector<input_lane*>& lanes() const { return lanes_; }
  /// The least `quiet_as_of` of the lanes that are passed.
  [[nodiscard]] event_time quiet_as_of() const { return oldest_quiet_ ? oldest_quiet_->quiet_as_of : no_time; }

private:
  /// The clock may be behind the lane's, because only the first needs to be exact.
  struct entry {
    event_time clock;
    input_lane* lane;
  };

  static bool is_later(const entry& left, const entry& right);
  void rebuild();
  front wait_for(input_lane& lane);

  std::vector<input_lane*> lanes_;
  std::vector<entry> heap_; ///< The lanes that are not passed.
  input_lane* oldest_quiet_ = nullptr;
  bool is_stale_ = true;
};

} // namespace weir::detail
