// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

#include <optional>
#include <string_view>

namespace weir {

/// Whether a partition is moving, and if not, why. The numbers cross the wire, so new ones go last.
enum class partition_state : std::uint8_t {
  starting,                ///< Its start offset is not known yet.
  flowing,                 ///< Records are being fetched or handled.
  caught_up,               ///< All its records are done.
  no_receiver,             ///< There is no actor to deliver to.
  waiting_for_receiver,    ///< Batches are queued behind those that the receiver has not answered.
  waiting_for_budget,      ///< Other partitions' records fill the memory budget.
  waiting_for_commit,      ///< At-most-once delivery needs a commit first.
  waiting_for_broker,      ///< Kafka does not serve it at present.
  paused,                  ///< By a command, or because it holds more than its share of the budget.
  retrying,                ///< A batch failed, and comes again after a backoff.
  draining,                ///< It is being revoked, and waits for its batches in flight.
  finished,                ///< `until_end` has reached the end.
  rate_limited,            ///< Batches wait for the rate limit.
  waiting_for_transaction, ///< Its next records lie behind a transaction that is still open.
};

/// What a consumer as a whole is doing. The numbers cross the wire, so new ones go last.
enum class consumer_state : std::uint8_t {
  reading,         ///< It has partitions.
  joining,         ///< It waits for the group, or for Kafka, to say which partitions it has.
  surplus,         ///< The group has given all partitions to other members.
  nothing_to_read, ///< No topic or partition is selected, or none matches.
  no_receiver,     ///< It has not had a receiver yet, or its pool has no worker.
  restarting,      ///< A poller is being replaced.
  stopping,        ///< It drains and commits before it ends.
  ended,           ///< It has stopped or failed.
};

/// Gives the state's name.
std::string_view to_string(partition_state state);
/// Gives the state's name.
std::string_view to_string(consumer_state state);

/// How far a consumer has come in one partition. An offset that is not known is `no_offset`.
struct partition_status {
  topic_partition source;                            ///< The partition.
  partition_state state = partition_state::starting; ///< Whether it is moving, and if not, why.
  std::string detail;                                ///< The cause behind `state`, where there is more to say.
  offset position = no_offset;                       ///< The next offset to fetch.
  offset done = no_offset;                           ///< Every record before this one is acknowledged.
  offset committed = no_offset;                      ///< The last commit that Kafka confirmed.
  std::int64_t lag = -1;           ///< Offsets from `done` to the end of the log; -1 while the end is unknown.
  std::uint64_t bytes = 0;         ///< Its part of the memory budget.
  offset checkpointed = no_offset; ///< Where its last checkpoint goes on, in a region.

  std::uint64_t pending = 0; ///< Records that are fetched and not done.
  offset until = no_offset;  ///< Where a bounded read ends.
  bool is_stalled = false;   ///< Its receiver fails, or its records do not come although nothing is known to be wrong.

  /// Compares all members.
  friend bool operator==(const partition_status&, const partition_status&) = default;
};

/// Counts since the consumer started.
struct consumer_counters {
  std::uint64_t acknowledged = 0;       ///< Records that are done, malformed ones included.
  std::uint64_t malformed = 0;          ///< Records dropped because they cannot be decoded.
  std::uint64_t skipped = 0;            ///< Offsets lost to retention, or to a failure under at-most-once.
  std::uint64_t failed_batches = 0;     ///< Batches that failed, whole or in part.
  std::uint64_t pauses = 0;             ///< Times that a partition was paused, which downloads some records twice.
  std::uint64_t commits = 0;            ///< Commits that succeeded.
  std::uint64_t failed_commits = 0;     ///< Commits that failed.
  std::uint64_t rebalances = 0;         ///< Assignments from the group.
  std::uint64_t replaced_logs = 0;      ///< Times that a partition's log was found deleted or truncated.
  std::uint64_t refused_commands = 0;   ///< Commands that were refused, and changed nothing.
  std::uint64_t restarts = 0;           ///< Times that a failed poller was started again.
  std::uint64_t dead_letters = 0;       ///< Records that the dead-letter topic has confirmed.
  std::uint64_t checkpoints = 0;        ///< Checkpoints that a region has stored.
  std::uint64_t failed_checkpoints = 0; ///< Checkpoints that a region began and did not complete.
  std::uint64_t resets = 0;             ///< Times that a region went back to a checkpoint.
  std::uint64_t checkpoint_bytes = 0;   ///< Bytes of state that checkpoints have written.
  std::uint64_t paused_micros = 0;      ///< Microseconds for which checkpoints have held delivery back.
  std::uint64_t restore_micros = 0;     ///< Microseconds spent on loading state into a region's tasks.

  std::uint64_t fetches = 0;       ///< Responses to fetches, empty ones included.
  std::uint64_t fetched_bytes = 0; ///< The bytes of those responses.
  std::uint64_t commit_micros = 0; ///< Microseconds taken by `commits`.
  std::uint64_t full_budgets = 0;  ///< Times that the memory budget filled up, so that fetching waited.

  std::uint64_t retries = 0;        ///< Times that a record has failed, and was to be tried again.
  std::uint64_t handler_calls = 0;  ///< Calls of the handlers of the pools that it feeds.
  std::uint64_t handler_micros = 0; ///< Microseconds taken by `handler_calls`.
  std::uint64_t restored_bytes = 0; ///< Bytes of state that restores have read from the store, or sent to nodes.
  std::uint64_t snapshots = 0;      ///< Times that a partition's stored changes were merged into a snapshot.

  /// Times that a stage has found a record late. This and the next two count what checkpoints have stored.
  std::uint64_t late_records = 0;
  std::uint64_t unordered_records = 0; ///< Records of a quiet input that came after their task had passed their place.
  std::uint64_t fired_timers = 0;      ///< Timers that have fired, those of windows, joins and expiry included.

  /// Adds each count of `other` to the same count here.
  consumer_counters& operator+=(const consumer_counters& other);
  /// Compares all members.
  friend bool operator==(const consumer_counters&, const consumer_counters&) = default;
};

/// A consumer's figures that can rise and fall.
struct consumer_gauges {
  std::uint64_t in_group = 0;             ///< 1 if the group assigns the partitions.
  std::uint64_t memory_budget = 0;        ///< The memory budget, in bytes.
  std::uint64_t connections = 0;          ///< Connections to brokers, for fetching.
  std::uint64_t workers = 0;              ///< Workers of the pools that it has fed, here and on nodes.
  std::uint64_t busy_workers = 0;         ///< Those of the workers that have records.
  std::uint64_t nodes = 0;                ///< Nodes that have joined such a pool, or its region.
  std::uint64_t last_drain_micros = 0;    ///< Microseconds for which the last checkpoint held delivery back.
  std::uint64_t longest_drain_micros = 0; ///< The most that `last_drain_micros` has been.
  std::uint64_t waiting_records = 0;      ///< Records that wait in its pools to be tried again.
  std::uint64_t oldest_record_micros =
      0;                              ///< The age, by its timestamp, of the oldest record that is held and not done.
  std::uint64_t state_bytes = 0;      ///< The size of a region's state, in the partitions that it has.
  std::uint64_t unrestored_bytes = 0; ///< Bytes that the restore which is under way has yet to read.
  std::uint64_t timers = 0;           ///< The sum of `task_status::timers`.

  /// Compares all members.
  friend bool operator==(const consumer_gauges&, const consumer_gauges&) = default;
};

/// A producer's counts since it started. All records of a set count as delivered, or all as failed.
struct producer_status {
  std::uint64_t delivered = 0;       ///< Records that Kafka has confirmed.
  std::uint64_t failed = 0;          ///< Records of the sets that have failed.
  std::uint64_t delivered_bytes = 0; ///< The bytes of the delivered records, before compression.
  std::uint64_t buffered_bytes = 0;  ///< The memory of the sets that have no result yet.

  /// Compares all members.
  friend bool operator==(const producer_status&, const producer_status&) = default;
};

/// The workers that a pool has in one process. The counts are since they joined.
struct node_status {
  std::string name;               ///< `local`, or the name by which the log calls a worker node.
  std::uint64_t workers = 0;      ///< Its workers.
  std::uint64_t busy_workers = 0; ///< Those of them that have records.
  std::uint64_t calls = 0;        ///< Calls of its handler.
  std::uint64_t errors = 0;       ///< Those of the calls that ended in a retry.
  bool is_set_aside = false;      ///< Nearly all records fail there, so it gets only one now and then.
  std::string last_error{};       ///< The reason of its last error.

  /// Compares all members.
  friend bool operator==(const node_status&, const node_status&) = default;
};

/// How far the clock of one task of a region with time has come.
struct task_status {
  topic_partition source;               ///< The partition that leads the task, and has its state.
  std::optional<timestamp> watermark{}; ///< Its clock; absent until each input has had a record, or is quiet.
  std::uint64_t timers = 0;             ///< Its timers at the last checkpoint, those of open windows included.
  topic_partition awaited{};            ///< The input without which its clock cannot move; no topic if there is none.
  std::string detail{};                 ///< Says what the clock waits for, if it does.

  /// Compares all members.
  friend bool operator==(const task_status&, const task_status&) = default;
};

/// A snapshot of a consumer: the reply to a `status_request`.
struct consumer_status {
  std::string group_id;                             ///< Its group, or empty.
  std::vector<partition_status> partitions;         ///< Those that this consumer owns, in order.
  consumer_counters counters;                       ///< Its counts since the start.
  consumer_state state = consumer_state::ended;     ///< What it is doing.
  std::string detail{};                             ///< The cause behind `state`, where there is more to say.
  double rate_limit = 0;                            ///< In records a second; 0 if there is none.
  std::map<std::string, std::int64_t> priorities{}; ///< The present weights.
  /// The acknowledged records of each priority topic, since the pollers last started.
  std::map<std::string, std::uint64_t> acknowledged_by_priority{};
  consumer_gauges gauges{};         ///< Its figures that can rise and fall.
  producer_status output{};         ///< The producer of its dead letters, and of a region's output.
  std::string fetcher{};            ///< `direct` or, if any poller fetches through it, `librdkafka`.
  std::string fetcher_reason{};     ///< Why `fetcher::automatic` has chosen librdkafka, if it has.
  std::vector<node_status> nodes{}; ///< Where the workers of its pools run.
  std::vector<task_status> tasks{}; ///< The tasks that it has, in a region with time.

  /// Compares all members.
  friend bool operator==(const consumer_status&, const consumer_status&) = default;
};

} // namespace weir
