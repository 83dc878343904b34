// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/timed/task_group.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/kafka/transaction.hpp>
#include <weir/runtime/producer/produce_request.hpp>
#include <weir/runtime/region/source_traffic.hpp>
#include <weir/runtime/state/state_limits.hpp>

namespace weir::detail {

/// The options that a `region_machine` needs, taken from the consumer's settings.
struct region_rules {
  std::string name;
  milliseconds period{};
  std::int64_t trigger_count = 0; ///< So many records trigger a checkpoint; 0 turns that off.
  milliseconds drain_timeout{};
  milliseconds store_timeout{};
  milliseconds reset_timeout{};
  milliseconds backoff{};
  std::int64_t max_resets = 0;
  std::int64_t max_attempts = 0; ///< 0 for no limit.
  bool is_in_group = false;
  bool has_shared_state = false;
  bool keeps_assignment = false;
  bool has_output = false;
  bool is_transactional = false;
  bool dead_letters_rejected = false;
  bool dead_letters_malformed = false;
  bool has_keyed_state = false;
  bool has_start_position = false;
  bool rebuilds = false;
  std::size_t max_batches = 1; ///< The most batches that the poller has in flight.
  std::size_t task_memory = 0; ///< The bytes that the poller's tasks share for decoded states and changes.
  state_limits limits{};
  task_layout tasks{};

  [[nodiscard]] bool has_time() const { return !tasks.groups.empty(); }
};

/// Each lane has a thread and a connection to the store, so that restores and merges hold up no checkpoint.
enum class store_lane : std::uint8_t { checkpoints, background };

/// Carries out what a `region_machine` decides. No call may re-enter the machine, and a `step` must follow each answer.
class region_effects {
public:
  using continuation = std::function<void()>;

  virtual ~region_effects() = default;

  [[nodiscard]] virtual instant now() = 0;
  [[nodiscard]] virtual timestamp wall_time() = 0;
  [[nodiscard]] virtual std::uint64_t random() = 0;
  virtual void log(severity level, const std::string& line) = 0;

  /// Sends a command to the poller.
  virtual void tell(source_command command) = 0;
  /// Sends a message to a task.
  virtual void post(envelope message) = 0;

  /// Starts the tasks of the present epoch, and returns their topology.
  virtual expected<topology> start_tasks() = 0;
  /// The epoch has ended, so its tasks need not finish their backlog.
  virtual void stop_tasks() = 0;

  /// Runs a lane's jobs in order, perhaps on another thread. What a job returns then runs on the machine's thread.
  virtual void use_store(store_lane lane, std::function<continuation(checkpoint_store&)> job) = 0;

  /// Runs one step of a transaction. The step `open` makes a new producer.
  virtual void transact(transaction_step step, completion then) = 0;
  /// Ends the producer, which aborts its transaction.
  virtual void close_output() = 0;
  virtual void write_dead_letter(const packed_batch& batch, const record_failure& cause, completion then) = 0;
  /// Sends the output of tasks with time.
  virtual void produce(record_set records, produce_handler then) = 0;
};

} // namespace weir::detail
