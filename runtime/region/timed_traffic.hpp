// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/work.hpp>
#include <weir/protocol/outgoing.hpp>
#include <weir/protocol/status.hpp>

#include <variant>

/// What a coordinator and the workers of a region with time tell each other beside batches and barriers. Those workers
/// are local, so none of it has a wire form.
namespace weir::detail {

/// What follows the batches that a partition has had so far.
enum class input_end : std::uint8_t {
  open,      ///< Kafka may have more records.
  reached,   ///< Kafka has shown that there is no record, and no open transaction.
  exhausted, ///< `until_end` reads no more.
};

namespace timed_messages {

/// The batches that follow are from the partition's checkpoint, or from the offset of the last `reread`.
struct opened {
  topic_partition source;
  offset run_start = no_offset; ///< See `grant`.
};

struct end_changed {
  topic_partition source;
  input_end end = input_end::open;
};

/// Ends the pause that a barrier has begun.
struct resume {};

/// The task wants a partition from another offset. It ignores the batches until the next `opened`.
struct reread {
  topic_partition source;
  offset from;
};

/// Records for the region's producer. The answer is a `written`.
struct write {
  std::uint64_t number = 0;
  record_set records;
  std::string first_letter{}; ///< If the records are dead letters, it names the first and its reason.
};

struct written {
  std::uint64_t number = 0;
  std::optional<error> failure{};
  std::optional<std::size_t> refused{}; ///< The index of a record that Kafka would refuse again.
};

struct task_report {
  task_status status;
  bool has_waiting_records = false;
};

struct reports {
  std::vector<task_report> tasks;
};

} // namespace timed_messages

struct timed_message {
  std::variant<timed_messages::opened, timed_messages::end_changed, timed_messages::resume, timed_messages::reread,
               timed_messages::write, timed_messages::written, timed_messages::reports>
      content;
};

/// The records that leave a task have at least this offset, unless Kafka has their output already.
inline constexpr offset first_new_exit_offset{1};

/// The offsets of the records that leave a task name none in Kafka, so a later stage cannot make a dead letter of one.
inline fault rejection_without_time(const std::string& reason) {
  return {{errc::record_failed,
           "a record is rejected behind without_time, where it cannot become a dead letter: " + reason},
          failure_class::lasting};
}

/// What a task needs to know of its partitions beside their state.
struct timed_restoration {
  std::map<record_place, record_failure> exhausted{}; ///< The records that become dead letters.
  offset_map output_from{};                           ///< Kafka has the output of the records before these.
  std::map<topic_partition, std::string> clocks{};    ///< And that of the timers before these; see `task_capture`.
};

/// How far a task has come at a barrier.
struct task_capture {
  timed_messages::task_report report;
  offset_map offsets{}; ///< For each input, the first record that the task has not handled.
  /// The same for the places by which its faults name timers, and records in rekey topics.
  offset_map other_places{};
  std::string clock{};         ///< Its place in the merge, for the metadata of its lead's commit.
  bool is_ended = false;       ///< It can do no more before `until_end` stops.
  consumer_counters counted{}; ///< Since the last barrier.
};

} // namespace weir::detail
