// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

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
  draining,                ///< It is being given up.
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
  no_receiver,     ///< It has not had a receiver yet.
  restarting,      ///< A poller is being replaced.
  stopping,
  ended,
};

std::string_view to_string(partition_state state);
std::string_view to_string(consumer_state state);

struct partition_status {
  topic_partition source;
  partition_state state = partition_state::starting;
  std::string detail;              ///< The cause behind `state`, where there is more to say.
  offset position = no_offset;     ///< The next offset to fetch.
  offset done = no_offset;         ///< Every record before this one is acknowledged.
  offset committed = no_offset;    ///< The last commit that Kafka confirmed.
  std::int64_t lag = -1;           ///< Offsets from `done` to the end of the log; -1 while the end is unknown.
  std::uint64_t bytes = 0;         ///< Its part of the memory budget.
  offset checkpointed = no_offset; ///< Where its last checkpoint goes on, in a region.

  std::uint64_t pending = 0; ///< Records that are fetched and not done.
  offset until = no_offset;  ///< Where a bounded read ends.
  bool is_stalled = false;   ///< Its receiver fails, or its records do not come although nothing is known to be wrong.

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
  std::uint64_t failed_checkpoints = 0; ///< Checkpoints that it has begun in vain.
  std::uint64_t resets = 0;             ///< Times that it went back to a checkpoint.
  std::uint64_t checkpoint_bytes = 0;   ///< State that its checkpoints have written.
  std::uint64_t paused_micros = 0;      ///< Time for which they have held delivery back.
  std::uint64_t restore_micros = 0;     ///< Time spent on loading state into its members.

  std::uint64_t fetches = 0;       ///< Responses to fetches, empty ones included.
  std::uint64_t fetched_bytes = 0; ///< Their bytes.
  std::uint64_t commit_micros = 0; ///< Time taken by `commits`.
  std::uint64_t full_budgets = 0;  ///< Times that the memory budget filled up, so that fetching waited.

  consumer_counters& operator+=(const consumer_counters& other);
  friend bool operator==(const consumer_counters&, const consumer_counters&) = default;
};

/// How things stand at present.
struct consumer_gauges {
  std::uint64_t in_group = 0; ///< 1 if the group assigns the partitions.
  std::uint64_t memory_budget = 0;
  std::uint64_t connections = 0; ///< To brokers, for fetching.
  std::uint64_t workers = 0;     ///< Of the pools that it has fed, here and on nodes.
  std::uint64_t busy_workers = 0;
  std::uint64_t nodes = 0;             ///< Those that have joined such a pool, or its region.
  std::uint64_t last_drain_micros = 0; ///< Time for which the last checkpoint held delivery back.
  std::uint64_t longest_drain_micros = 0;

  friend bool operator==(const consumer_gauges&, const consumer_gauges&) = default;
};

/// A set counts as a whole.
struct producer_status {
  std::uint64_t delivered = 0; ///< Records since the start.
  std::uint64_t failed = 0;
  std::uint64_t delivered_bytes = 0; ///< Before compression.
  std::uint64_t buffered_bytes = 0;  ///< The memory of the sets that have no result yet.

  friend bool operator==(const producer_status&, const producer_status&) = default;
};

struct consumer_status {
  std::string group_id;
  std::vector<partition_status> partitions; ///< Those that this consumer owns, in order.
  consumer_counters counters;
  consumer_state state = consumer_state::ended;
  std::string detail{};                             ///< The cause behind `state`, where there is more to say.
  double rate_limit = 0;                            ///< In records a second; 0 if there is none.
  std::map<std::string, std::int64_t> priorities{}; ///< The present weights.
  std::map<std::string, std::uint64_t> acknowledged_by_priority{}; ///< Since the pollers last started.
  consumer_gauges gauges{};
  producer_status output{}; ///< Of dead letters, and of a region's output.

  friend bool operator==(const consumer_status&, const consumer_status&) = default;
};

} // namespace weir
