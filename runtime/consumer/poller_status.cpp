// SPDX-License-Identifier: Apache-2.0
// The part of `poller_core` that reports its status.
#include <weir/runtime/consumer/poller_core.hpp>

#include <weir/protocol/detail/figures.hpp>

namespace weir::detail {

consumer_state poller_core::state() const {
  if (phase_ != phase::running)
    return phase_ == phase::waiting ? consumer_state::no_receiver : consumer_state::stopping;
  if (!assignment_.owned().empty())
    return consumer_state::reading;
  if (!is_settled())
    return consumer_state::joining;
  return watch_.is_subscribed() ? consumer_state::surplus : consumer_state::nothing_to_read;
}

consumer_status poller_core::status() {
  consumer_status status{context_.options->group_id, last_partitions_, context_.counters, state()};
  status.counters.pauses = dispatcher_.pauses();
  status.acknowledged_by_priority = acknowledged_by_priority_;
  status.fetcher =
      context_.options->fetcher == fetcher::librdkafka || !fallback_reason_.empty() ? "librdkafka" : "direct";
  status.fetcher_reason = fallback_reason_;
  policy_->add_figures(status);
  for (const auto& fetcher : connections_.fetchers)
    fetcher->add_figures(status);
  for (const auto& [pool, report] : pools_) {
    add_worker_gauges(status.gauges, report.worker_gauges);
    add_nodes(status.nodes, report.nodes);
    if (report.lacks_workers && phase_ == phase::running)
      std::tie(status.state, status.detail) = std::pair{consumer_state::no_receiver, report.problem};
  }
  if (context_.fatal)
    status.detail = context_.fatal->message;
  if (phase_ >= phase::closing)
    return status;
  if (status.detail.empty())
    status.detail = watch_.problem().empty() ? policy_->problem() : watch_.problem();
  if (status.state == consumer_state::joining && status.detail.empty())
    status.detail = awaited_.empty() ? connections_.member->problem() : awaited_;
  if (status.state == consumer_state::surplus && status.detail.empty())
    status.detail = "this member has no partition; it gets some when another leaves the group, or partitions are added";
  for (const auto& source : assignment_.owned())
    dispatcher_.note_end(source, fetcher_of(source).known_end(source));
  status.partitions = assignment_.describe();
  const auto now = context_.cluster.now().time_since_epoch().count();
  for (auto& partition : status.partitions) {
    explain_stall(partition);
    const auto* records = dispatcher_.find(partition.source);
    if (const auto time = records ? records->first_timestamp() : -1; time >= 0 && time < now)
      status.gauges.oldest_record_micros =
          std::max(status.gauges.oldest_record_micros, static_cast<std::uint64_t>(now - time) * 1000);
  }
  return status;
}

/// Adds the reasons for a stall that the dispatcher does not know. A partition that holds no records can only be
/// waiting for Kafka.
void poller_core::explain_stall(partition_status& partition) const {
  for (const auto& [pool, report] : pools_) {
    if (partition.bytes == 0 || partition.state == partition_state::paused)
      break;
    if (const auto retry = report.retries.find(partition.source); retry != report.retries.end())
      std::tie(partition.state, partition.detail) = std::pair{partition_state::retrying, retry->second};
    if (!report.problem.empty())
      std::tie(partition.state, partition.detail) = std::pair{partition_state::no_receiver, report.problem};
  }
  if (auto problem = dead_letter_writer_.problem(partition.source); !problem.empty())
    std::tie(partition.state, partition.detail) = std::pair{partition_state::waiting_for_broker, std::move(problem)};
  if (partition.detail.empty())
    partition.detail = check_.problem(partition.source);
  if (partition.state != partition_state::flowing && partition.state != partition_state::caught_up)
    return;
  auto problem = watch_.obstacle(partition.source);
  if (const auto found = fetch_problems_.find(partition.source);
      problem.empty() && partition.lag != 0 && found != fetch_problems_.end())
    problem = found->second.message;
  if (problem.empty())
    problem = connection_problem_;
  const auto transaction = stalls_.open_transaction(partition.source);
  if (partition.bytes > 0 || (problem.empty() && !transaction))
    return;
  partition.is_stalled = false;
  partition.state = problem.empty() ? partition_state::waiting_for_transaction : partition_state::waiting_for_broker;
  partition.detail = std::move(problem);
  if (partition.detail.empty() && transaction)
    partition.detail = "a producer's transaction is open at offset " + std::to_string(transaction->value) +
                       "; the records from there on come when it ends or times out";
}

} // namespace weir::detail
