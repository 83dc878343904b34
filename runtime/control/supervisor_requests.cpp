// SPDX-License-Identifier: Apache-2.0
// The part of `supervisor` that asks all pollers, and joins their answers.
#include <weir/runtime/control/supervisor.hpp>

#include <weir/config/detail/producer_settings.hpp>
#include <weir/protocol/detail/figures.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

void join_answer(consumer_status& total, const consumer_status& part) {
  total.counters += part.counters;
  join_figures(gauge_figures, total.gauges, part.gauges);
  for (const auto& [topic, count] : part.acknowledged_by_priority)
    total.acknowledged_by_priority[topic] += count;
  total.partitions.insert(total.partitions.end(), part.partitions.begin(), part.partitions.end());
  total.tasks.insert(total.tasks.end(), part.tasks.begin(), part.tasks.end());
  if (part.nodes.size() > total.nodes.size()) // All pollers feed the same pools.
    total.nodes = part.nodes;
  if (total.fetcher.empty() || !part.fetcher_reason.empty()) {
    total.fetcher = part.fetcher;
    total.fetcher_reason = part.fetcher_reason;
  }
  // The most active state wins, and the enum lists that first. A restart is shown whatever the other pollers do.
  if (total.state != consumer_state::restarting &&
      (part.state < total.state || part.state == consumer_state::restarting)) {
    total.state = part.state;
    total.detail = part.detail;
  }
}

void join_answer(expected<void>& total, const expected<void>& part) {
  if (!part)
    add_failure(total, part.error());
}

void join_answer(assignment_snapshot& total, const assignment_snapshot& part) {
  total.held.insert(part.held.begin(), part.held.end());
  total.is_settled = total.is_settled && part.is_settled;
  join_answer(total.outcome, part.outcome);
}

} // namespace

/// `ask(index, handler)` puts the question. `otherwise(slot, reason)` answers for a poller that is not running, or
/// whose reply is an error.
template <class Total, class Ask, class Otherwise>
void supervisor::ask_all(Ask ask, Otherwise otherwise, std::function<void(const Total&)> then) {
  const auto add = [open = std::make_shared<std::size_t>(pollers_.size()), total = std::make_shared<Total>(),
                    then = std::move(then)](const Total& part) {
    join_answer(*total, part);
    if (--*open == 0)
      then(*total);
  };
  for (std::size_t index = 0; index < pollers_.size(); ++index) {
    const auto& slot = pollers_[index];
    if (!slot.is_running) {
      add(otherwise(slot, slot.outcome));
      continue;
    }
    // NOLINTNEXTLINE(clang-analyzer-cplusplus.NewDeleteLeaks): it loses track of the moved std::function.
    ask(index, [add, otherwise, &slot](const auto& reply) {
      if (!reply)
        add(otherwise(slot, fail(reply.error())));
      else if constexpr (std::is_same_v<Total, expected<void>>)
        add({});
      else
        add(*reply);
    });
  }
}

void supervisor::commit(milliseconds timeout, completion then) {
  const auto otherwise = [this](const poller& slot, const expected<void>& reason) -> expected<void> {
    if (phase_ < phase::stopping && slot.last.is_last && are_committed(slot.last.status.partitions))
      return {};
    if (reason || phase_ >= phase::stopping || reason.error().code == errc::commit_failed)
      return reason;
    return fail(errc::commit_failed, "a poller has ended, and starts again: " + reason.error().message);
  };
  ask_all<expected<void>>([&](std::size_t index, auto handler) { port_->commit(index, timeout, std::move(handler)); },
                          otherwise, std::move(then));
}

void supervisor::collect_assignments(std::function<void(const assignment_snapshot&)> then) {
  ask_all<assignment_snapshot>(
      [this](std::size_t index, auto handler) { port_->snapshot_assignment(index, std::move(handler)); },
      [](const poller&, const expected<void>&) { return assignment_snapshot{{}, false}; }, std::move(then));
}

void supervisor::change(const desired_state_change& wanted, completion then) {
  desired_ = wanted.next;
  const auto answer = [seeks = wanted.seeks, skip = wanted.skip,
                       then = std::move(then)](const assignment_snapshot& moved) {
    if (skip && !moved.held.contains(skip->source)) {
      then(fail(errc::stopped, "a poller ended during the command, so the record was not skipped"));
      return;
    }
    partition_list missed;
    for (const auto& [source, target] : seeks)
      if (!moved.held.contains(source))
        missed.push_back(source);
    then(missed.empty() || !moved.outcome
             ? moved.outcome
             : fail(errc::stopped, "a poller ended during the command, so " + to_string(missed) + " did not move"));
  };
  ask_all<assignment_snapshot>(
      [&](std::size_t index, auto handler) { port_->change(index, wanted, std::move(handler)); },
      [is_region = desired_.region != nullptr](const poller&, const expected<void>&) {
        return assignment_snapshot{
            .held = {},
            .outcome = is_region ? fail(errc::stopped, "a poller has ended, so the region has not stored the change")
                                 : expected<void>{}};
      },
      answer);
}

void supervisor::collect_status(std::function<void(const consumer_status&)> then) {
  const auto otherwise = [this](const poller& slot, const expected<void>&) {
    auto last = slot.last.status;
    last.state = phase_ >= phase::stopping ? consumer_state::stopping : consumer_state::restarting;
    last.detail = slot.outcome ? "" : slot.outcome.error().message;
    if (phase_ < phase::stopping)
      for (auto& partition : last.partitions)
        std::tie(partition.state, partition.detail) = std::pair{partition_state::starting, last.detail};
    return last;
  };
  ask_all<consumer_status>([this](std::size_t index, auto handler) { port_->ask_status(index, std::move(handler)); },
                           otherwise,
                           [this, then = std::move(then)](const consumer_status& joined) { then(complete(joined)); });
}

consumer_status supervisor::complete(consumer_status joined) const {
  joined.group_id = desired_.options->group_id;
  joined.counters += earlier_;
  joined.gauges.in_group = desired_.options->joins_group() ? 1 : 0;
  joined.gauges.memory_budget = desired_.options->memory_budget;
  if (desired_.options->output)
    joined.output = desired_.options->output->meter->read();
  joined.priorities = desired_.options->priorities;
  joined.rate_limit = desired_.limit ? desired_.limit->rate() : 0;
  std::ranges::sort(joined.partitions, {}, &partition_status::source);
  if (phase_ >= phase::stopping)
    joined.state = phase_ == phase::ended ? consumer_state::ended : consumer_state::stopping;
  else if (phase_ == phase::replacing || joined.state == consumer_state::stopping)
    joined.state = consumer_state::restarting;
  return joined;
}

} // namespace weir::detail
