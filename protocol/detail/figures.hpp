// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/status.hpp>

#include <algorithm>
#include <array>

/// The one list of the numbers in a status. Their wire form, JSON and metrics follow from it. New ones go last.
namespace weir::detail {

enum class figure_kind : std::uint8_t {
  counter,
  sum, ///< A gauge that adds up over the pollers.
  max, ///< A gauge of which the greatest counts.
};

/// Describes one counter or gauge of a status.
template <class Owner>
struct figure {
  std::uint64_t Owner::* member;
  const char* name;   ///< If it ends in `_micros`, the metric is in seconds.
  const char* metric; ///< After `weir_`.
  const char* help;
  figure_kind kind = figure_kind::counter;
};

// clang-format off
inline constexpr auto counter_figures = std::to_array<figure<consumer_counters>>({
    {&consumer_counters::acknowledged, "acknowledged", "acknowledged_records_total", "Records that are done."},
    {&consumer_counters::malformed, "malformed", "malformed_records_total", "Records dropped as malformed."},
    {&consumer_counters::skipped, "skipped", "skipped_records_total", "Offsets lost to retention or at-most-once."},
    {&consumer_counters::failed_batches, "failed_batches", "failed_batches_total", "Batches that failed."},
    {&consumer_counters::pauses, "pauses", "partition_pauses_total", "Pauses of a partition for the budget's sake."},
    {&consumer_counters::commits, "commits", "commits_total", "Commits that moved an offset."},
    {&consumer_counters::failed_commits, "failed_commits", "failed_commits_total", "Commits that failed."},
    {&consumer_counters::rebalances, "rebalances", "rebalances_total", "Assignments from the group."},
    {&consumer_counters::replaced_logs, "replaced_logs", "replaced_logs_total", "Logs found deleted or truncated."},
    {&consumer_counters::refused_commands, "refused_commands", "refused_commands_total", "Commands refused."},
    {&consumer_counters::restarts, "restarts", "poller_restarts_total", "Failed pollers that were started again."},
    {&consumer_counters::dead_letters, "dead_letters", "dead_letters_total", "Dead letters that Kafka has confirmed."},
    {&consumer_counters::checkpoints, "checkpoints", "checkpoints_total", "Checkpoints stored."},
    {&consumer_counters::failed_checkpoints, "failed_checkpoints", "failed_checkpoints_total", "Checkpoints begun in vain."},
    {&consumer_counters::resets, "resets", "resets_total", "Times that a region went back to a checkpoint."},
    {&consumer_counters::checkpoint_bytes, "checkpoint_bytes", "checkpoint_bytes_total", "State written by checkpoints."},
    {&consumer_counters::paused_micros, "paused_micros", "drain_seconds_total", "Time that checkpoints held delivery back."},
    {&consumer_counters::restore_micros, "restore_micros", "restore_seconds_total", "Time spent on restoring state."},
    {&consumer_counters::fetches, "fetches", "fetches_total", "Responses to fetches, empty ones included."},
    {&consumer_counters::fetched_bytes, "fetched_bytes", "fetched_bytes_total", "Bytes in the responses to fetches."},
    {&consumer_counters::commit_micros, "commit_micros", "commit_seconds_total", "Time taken by commits that moved an offset."},
    {&consumer_counters::full_budgets, "full_budgets", "full_budgets_total", "Times that the memory budget filled up."},
    {&consumer_counters::retries, "retries", "retries_total", "Times that a record failed and was to be tried again."},
    {&consumer_counters::handler_calls, "handler_calls", "handler_calls_total", "Calls of the handlers of its pools."},
    {&consumer_counters::handler_micros, "handler_micros", "handler_seconds_total", "Time taken by the handlers of its pools."},
    {&consumer_counters::restored_bytes, "restored_bytes", "restored_bytes_total", "State read from the store by restores."},
    {&consumer_counters::snapshots, "snapshots", "snapshots_total", "Snapshots made of a partition's state."},
    {&consumer_counters::late_records, "late_records", "late_records_total", "Times that a stage has found a record late."},
    {&consumer_counters::unordered_records, "unordered_records", "unordered_records_total", "Records of a quiet input that came after their place in the merge."},
    {&consumer_counters::fired_timers, "fired_timers", "fired_timers_total", "Timers that have fired."},
});

inline constexpr auto gauge_figures = std::to_array<figure<consumer_gauges>>({
    {&consumer_gauges::in_group, "in_group", "group_management_active", "1 if the group assigns the partitions.", figure_kind::max},
    {&consumer_gauges::memory_budget, "memory_budget", "memory_budget_bytes", "The option memory_budget.", figure_kind::max},
    {&consumer_gauges::connections, "connections", "broker_connections", "Connections that are up for fetching.", figure_kind::sum},
    {&consumer_gauges::workers, "workers", "workers", "Workers of the pools that it feeds, here and on nodes.", figure_kind::max},
    {&consumer_gauges::busy_workers, "busy_workers", "busy_workers", "Workers that have records in hand.", figure_kind::max},
    {&consumer_gauges::nodes, "nodes", "nodes", "Nodes that have joined its pools or its region.", figure_kind::max},
    {&consumer_gauges::last_drain_micros, "last_drain_micros", "last_drain_seconds", "How long the last checkpoint held delivery back.", figure_kind::max},
    {&consumer_gauges::longest_drain_micros, "longest_drain_micros", "longest_drain_seconds", "The longest that a checkpoint has held delivery back.", figure_kind::max},
    {&consumer_gauges::waiting_records, "waiting_records", "waiting_records", "Records that wait in its pools to be tried again.", figure_kind::max},
    {&consumer_gauges::oldest_record_micros, "oldest_record_micros", "oldest_record_age_seconds", "The age of the oldest record that is held and not done.", figure_kind::max},
    {&consumer_gauges::state_bytes, "state_bytes", "state_bytes", "The size of a region's state.", figure_kind::sum},
    {&consumer_gauges::unrestored_bytes, "unrestored_bytes", "unrestored_bytes", "What a restore has yet to read.", figure_kind::sum},
    {&consumer_gauges::timers, "timers", "timers", "Timers that are set, those of open windows included.", figure_kind::sum},
});

inline constexpr auto producer_figures = std::to_array<figure<producer_status>>({
    {&producer_status::delivered, "delivered", "produced_records_total", "Records in sets that Kafka has confirmed."},
    {&producer_status::failed, "failed", "produce_failures_total", "Records in sets that failed or were refused."},
    {&producer_status::delivered_bytes, "delivered_bytes", "produced_bytes_total", "Bytes in confirmed sets, before compression."},
    {&producer_status::buffered_bytes, "buffered_bytes", "producer_buffered_bytes", "Memory of sets that have no result yet.", figure_kind::sum},
});
// clang-format on

template <class Owner, std::size_t Count>
void join_figures(const std::array<figure<Owner>, Count>& all, Owner& total, const Owner& part) {
  for (const auto& next : all)
    total.*next.member = next.kind == figure_kind::max ? std::max(total.*next.member, part.*next.member)
                                                       : total.*next.member + part.*next.member;
}

/// Pools that one consumer feeds have different workers.
inline void add_worker_gauges(consumer_gauges& total, const consumer_gauges& pool) {
  total.workers += pool.workers;
  total.busy_workers += pool.busy_workers;
  total.nodes += pool.nodes;
  total.waiting_records += pool.waiting_records;
}

/// Several pools may have local workers, which count as one node.
inline void add_nodes(std::vector<node_status>& total, const std::vector<node_status>& pool) {
  for (const auto& next : pool) {
    const auto same = std::ranges::find(total, next.name, &node_status::name);
    if (same == total.end()) {
      total.push_back(next);
      continue;
    }
    same->workers += next.workers;
    same->busy_workers += next.busy_workers;
    same->calls += next.calls;
    same->errors += next.errors;
    same->is_set_aside = same->is_set_aside || next.is_set_aside;
    same->last_error = next.last_error.empty() ? same->last_error : next.last_error;
  }
}

} // namespace weir::detail
