// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/timed/input_merge.hpp>
#include <weir/runtime/timed/placement_check.hpp>
#include <weir/runtime/timed/task_stages.hpp>

namespace weir::detail {

/// One partition that a task reads. It keeps each batch until it has handled all of it. So the batches that wait in the
/// merge are no state, and the poller sends no more than the partition's share of the memory budget.
class timed_input {
public:
  struct setup {
    worker_context* worker;
    task_stages* stages;
    input_merge* merge;
    const placement_check* placement;
    const group_input* about;
    offset start;
    offset output_from;       ///< Kafka has the output of the records before this.
    const bool* is_replaying; ///< While it is set, the task takes no later record of the application's topics.
  };

  explicit timed_input(const setup& given)
      : given_{given}, source_{given.about->topic, given.stages->partition},
        entry_{&given.stages->entry(given.about->stage)}, position_{given.start} {}
  timed_input(const timed_input&) = delete;
  timed_input& operator=(const timed_input&) = delete;
  virtual ~timed_input() = default;

  [[nodiscard]] const topic_partition& source() const { return source_; }
  /// Whether the poller has begun to read the partition where the task wants it.
  [[nodiscard]] bool is_started() const { return is_started_; }
  [[nodiscard]] virtual bool has_records() const { return !batches_.empty(); }
  /// Whether it has yet to reach the first record whose output Kafka lacks.
  [[nodiscard]] bool is_behind() const { return save().position < given_.output_from; }

  virtual void note_opened(offset /*run_start*/) { is_started_ = is_open_ = true; }
  virtual void deliver(edge_batch next);
  virtual void note_end(input_end /*end*/) {}
  /// The wall clock has moved. Returns when that matters next.
  virtual event_time note_time() { return end_of_time; }
  /// Since when Kafka has shown it at its end, or `end_of_time`.
  [[nodiscard]] virtual event_time at_end_since() const { return end_of_time; }

  /// The poller has sent all records before `sent_to`. Some offsets have no record, such as the end of a transaction.
  void note_barrier(offset sent_to);
  /// A seek moves the partition forward, unless the task has passed the target meanwhile.
  virtual void move_to(offset target);
  /// Gives up the batches that it has.
  void release();

  [[nodiscard]] virtual input_record save() const = 0;
  /// See `task_capture::other_places`.
  virtual void add_places(offset_map& /*places*/) const {}

protected:
  struct held_batch {
    edge_batch sent;
    event_time seen_at;
  };

  void finish_batch();

  setup given_;
  topic_partition source_;
  entry_stage* entry_;
  std::deque<held_batch> batches_;
  offset position_;      ///< It has not looked at any record from here on, apart from a head.
  bool is_open_ = false; ///< The batches that come follow `position_`.

private:
  bool is_started_ = false;
};

std::unique_ptr<timed_input> make_topic_input(const timed_input::setup& given, const input_record& stored);
std::unique_ptr<timed_input> make_rekey_input(const timed_input::setup& given, const input_record& stored);

} // namespace weir::detail
