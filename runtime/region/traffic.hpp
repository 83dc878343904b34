// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>
#include <weir/runtime/region/timed_traffic.hpp>
#include <weir/runtime/state/sent_state.hpp>
#include <weir/runtime/store/store.hpp>

#include <variant>

/// What a coordinator and its tasks tell each other.
namespace weir::detail {

/// Rises with each reset. A message of another epoch is dropped.
enum class region_epoch : std::uint64_t {};

/// Batches and barriers share a sequence, which counts from 0 on each edge in each epoch.
struct edge_batch {
  std::uint64_t sequence = 0;
  packed_batch batch;
};

/// The batch, and all that was derived from it, is handled. The notes name the records that were left out.
struct edge_ack {
  std::uint64_t sequence = 0;
  std::vector<record_failure> notes;
  bool is_final = true; ///< If false, the task buffers the records and returns credit; a final one follows.
};

/// Follows the last batch before a checkpoint. It makes a task drain, and send its state.
struct barrier {
  std::uint64_t sequence = 0;
  std::uint64_t round = 0;
  offset_map offsets;
  std::map<topic_partition, state_step> steps{}; ///< Empty unless a remote stage has state.
  /// For tasks with time, which go on by themselves: the partitions that a seek moves, and those that are being
  /// revoked.
  offset_map moves{};
  partition_list leaving{};
};

/// A task's answer to a barrier: the state that has changed since the last checkpoint.
struct captured_state {
  std::uint64_t round = 0;
  stage_states changed;
  std::vector<task_capture> tasks{}; ///< Of a worker of a region with time.
};

/// A task's changes have filled their share of the memory. It says so once between two barriers.
struct checkpoint_wanted {};

/// Gives a task the state of partitions, or makes it drop some. If `content.is_whole` is set, the request begins an
/// epoch, and `shape` lists the tasks of that epoch.
struct restore_request {
  std::uint64_t round = 0;
  restoration content;
  topology shape{};
  bool keeps_malformed = false; ///< Tells a task on another node to note a malformed record, and not to fail.
  std::map<topic_partition, state_id> remote_states{}; ///< The states of which a remote task needs a copy.
  timed_restoration timed{};
};

/// Some entries of a state that a remote task lacks.
struct state_page {
  std::uint64_t round = 0;
  topic_partition source;
  shared_entries entries;
  bool is_last = false;
};

/// A task's answer to a `restore_request`, or to a `state_page`.
struct restored_state {
  std::uint64_t round = 0;
  partition_list lacking{}; ///< The `remote_states` that its node does not have.
};

/// Tells a node to stop its tasks, and to keep their state.
struct epoch_end {};

/// A message with its epoch, its sender and its receiver.
struct envelope {
  region_epoch epoch{};
  task_id from;
  task_id to;
  std::variant<edge_batch, edge_ack, barrier, captured_state, restore_request, restored_state, fault, checkpoint_wanted,
               state_page, epoch_end, timed_message>
      content;
};

/// Runs one actor's part of a region.
class task_runner {
public:
  task_runner() = default;
  task_runner(const task_runner&) = delete;
  task_runner& operator=(const task_runner&) = delete;
  virtual ~task_runner() = default;

  /// Returns whether it has left work for `step`, which then follows the messages that are waiting. Otherwise a step
  /// follows at once.
  virtual bool take(envelope message) = 0;
  /// Returns when the next step is due.
  virtual instant step(instant now) = 0;
  /// Sends the fault to the coordinator, and drops all messages until the next epoch.
  virtual void report(fault problem) = 0;
};

/// Sends an envelope. It keeps the order between any two tasks, and never delivers before it has returned.
using post_function = std::function<void(envelope)>;

} // namespace weir::detail
