// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_format.hpp>
#include <weir/protocol/detail/state/entry_reader.hpp>
#include <weir/protocol/detail/timed/task_group.hpp>

/// What a task stores of itself, beside its stages' state. docs/architecture.md describes the bytes.
namespace weir::detail {

/// How far a task has come. All but `wall_time` is the same on every run.
struct clock_position {
  event_time watermark = no_time;
  std::uint64_t records = 0;      ///< Those that it has handled under this watermark.
  std::uint64_t timers = 0;       ///< Those that it has fired under this watermark.
  event_time wall_time = no_time; ///< Its wall timers up to this time have fired.
  std::uint64_t rekeyed = 0;      ///< All records that it has taken from rekey topics.
  std::uint64_t senders = 0;      ///< A hash of how many of those each sender has sent.

  /// Once a timer has fired, no record may come before the watermark shows that.
  [[nodiscard]] event_time next_watermark() const { return watermark + (timers > 0 ? 1 : 0); }

  friend auto operator<=>(const clock_position&, const clock_position&) = default;
};

/// What a commit's metadata says of a task.
struct committed_clock {
  clock_position position{};
  std::uint64_t history = 0; ///< See `task_record::history`.
};

/// The text is empty for the first place, which unknown text gives too.
std::string to_text(const committed_clock& clock);
committed_clock parse_committed_clock(std::string_view text);

/// How far a task has come with one sender of a rekey topic.
struct sender_record {
  event_time clock = no_time;
  offset at = no_offset;   ///< The first of its Kafka records that the task has not finished.
  std::uint64_t first = 0; ///< The number with which that begins.
  std::uint64_t next = 0;  ///< The number of its first record that the task has not handled.
  event_time quiet_as_of = no_time;
  offset ended_at = no_offset; ///< The offset of its last Kafka record, if that said that its run has ended.
};

/// How far a task has come in one partition. Only a rekey topic has senders.
struct input_record {
  offset position = no_offset;
  event_time max_time = no_time;
  std::vector<sender_record> senders{};
  offset last_foreign = no_offset; ///< The last record of a rekey topic that no sender has written.
};

/// How far a task has come in writing one rekey topic.
struct writer_record {
  event_time clock = no_time;
  std::vector<std::uint64_t> numbers{}; ///< That of the next record, for each partition.
};

struct read_topic {
  std::string name;
  bool is_table = false;
  std::int32_t senders = 0; ///< Only a rekey topic has any.

  friend bool operator==(const read_topic&, const read_topic&) = default;
};

/// All that a task's stored clock depends on.
struct task_reads {
  std::vector<read_topic> topics{}; ///< In the order of its inputs, so the lead is the last.
  std::int32_t partitions = 0;

  friend bool operator==(const task_reads&, const task_reads&) = default;
};

task_reads reads_of(const task_group& group);
/// Gives a part of a sentence.
std::string to_string(const task_reads& reads);

/// What the keys of a task's inputs have in common so far.
struct key_placement {
  std::uint8_t partitioners = 0xff;   ///< A bit for each of `kafka::key_hashes` that fits them all.
  std::optional<std::string> frame{}; ///< The bytes in front of each that name its schema.
};

/// A task's lead has all of this. Each other input has only `reads` and its own position, which shows whether the
/// partitions' checkpoints belong together.
struct task_record {
  task_reads reads{};
  std::vector<input_record> inputs{};
  clock_position position{};
  clock_position written_to{}; ///< Kafka has the output before this place.
  std::uint32_t last_lane = 0; ///< That of the last record under the present watermark.
  key_placement placement{};
  std::vector<event_time> delays{}; ///< By how much each input's clock is behind.
  /// A hash of each change of those and each removal of a stage, with its place. Both change which results there are.
  std::uint32_t history = 0;
  std::map<std::string, writer_record> writers{};
  std::map<stage_id, std::pair<event_time, event_time>> stages{}; ///< The floor and the mark of each.
};

/// The entry of one partition that has a `task_record`.
class task_entry {
public:
  /// Throws `state_failure`.
  task_entry(stage_id stage, const entry_reader& state);

  /// The record as it was loaded, or as it was last given to `store`.
  [[nodiscard]] const std::optional<task_record>& stored() const { return record_; }
  shared_entries store(task_record next);

private:
  std::string key_;
  std::optional<task_record> record_;
  std::size_t bytes_ = 0;
};

} // namespace weir::detail
