// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/packed_batch.hpp>
#include <weir/protocol/detail/state/entry_reader.hpp>
#include <weir/protocol/detail/topology.hpp>

#include <functional>

namespace weir::detail {

/// What caused a failure in a region, which decides how the region recovers. The numbers cross the wire, so new ones go
/// last.
enum class failure_class : std::uint8_t {
  task,    ///< It counts towards `max_resets`.
  outside, ///< Kafka, the store or a sink is away. The region tries again, however often.
  nobody,  ///< The reset needs no backoff.
  lasting, ///< No reset can cure it.
  record,  ///< A record is rejected after it has left state or output, so it is replayed without.
};

/// Identifies one record in Kafka.
struct record_place {
  topic_partition source;
  offset at;

  friend auto operator<=>(const record_place&, const record_place&) = default;
};

/// A failure that resets a region, and the record that caused it, if that is known.
struct fault {
  error reason;
  failure_class kind = failure_class::task;
  std::optional<record_place> place{};
  bool is_exact = false;            ///< Otherwise `place` is the first record of a batch that failed as a whole.
  std::chrono::milliseconds wait{}; ///< The least backoff, which a handler has asked for.
};

template <class T>
using or_fault = tl::expected<T, fault>;

/// Entries of one stage, by partition. None is null.
using stage_states = std::map<topic_partition, shared_entries>;

/// Where a task finds the state of the partitions that it takes up, and which it drops first.
struct restoration {
  bool is_whole = false; ///< All state is dropped first.
  partition_list dropped{};
  offset_map offsets{};   ///< The partitions that are taken up.
  std::size_t memory = 0; ///< The bytes that the task may use for decoded states and for changes.
  /// They show each later checkpoint too, before the barrier that follows it.
  std::map<topic_partition, std::shared_ptr<const checkpoint_reader>> checkpoints{};
  bool has_whole_partitions = true; ///< No other worker has keys of them. `task_input` sets this and `stage`.
  stage_id stage{};
};

/// What a task does with the input that its `task_input` admits. Each call is answered exactly once, at once or later.
class task_work {
public:
  template <class T>
  using answer = std::function<void(or_fault<T>)>;

  virtual ~task_work() = default;

  /// Gives the derived records. The failures of single records go into the batch's `ack_state`. `input` is an index
  /// into the stage's inputs.
  virtual void handle(const packed_batch& batch, std::size_t input, answer<record_block> then) = 0;

  /// Whether it takes more batches although some are not answered, because those only wait for something else.
  [[nodiscard]] virtual bool has_room() const { return false; }

  /// Whether its changes since the last capture have filled their share of the memory.
  [[nodiscard]] virtual bool wants_checkpoint() const { return false; }

  /// The barrier has come on every input. Batches that are held must be answered now.
  virtual void drain(answer<void> then) { std::exchange(then, nullptr)({}); }

  /// Gives the entries that have changed since the last call.
  virtual void capture(const offset_map& offsets, answer<stage_states> then) = 0;

  virtual void restore(restoration given, answer<void> then) = 0;
};

} // namespace weir::detail
