// SPDX-License-Identifier: Apache-2.0
// The part of `supervisor` that starts and stops pollers.
#include <weir/runtime/control/supervisor.hpp>

#include <weir/config/values.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

namespace {

/// How long `until_end` waits for partitions that it has not seen. Other members may hold them, or a rebalance in two
/// rounds may be about to bring them; the second round follows the first within a heartbeat or two.
std::chrono::seconds grace_period(group_protocol protocol) {
  return std::chrono::seconds{protocol == group_protocol::consumer ? 12 : 7}; // Heartbeats default to 5 s and 3 s.
}

/// The group will take the poller later, but its client cannot try twice. That is no failure, however long it takes.
bool awaits_group(const expected<void>& outcome) {
  return !outcome && outcome.error().code == errc::try_later;
}

} // namespace

supervisor::supervisor(std::vector<poller_parts> parts, supervisor_port& port, hooks owner)
    : port_{&port}, outside_{parts.front().outside}, owner_{std::move(owner)}, desired_{parts.front().desired},
      pollers_(parts.size(), poller{{desired_.options->max_restarts, desired_.options->restart_backoff}}),
      unfinished_{desired_.plan->partitions()} {
  for (auto& next : parts)
    launch(std::move(next));
}

void supervisor::launch(poller_parts parts) {
  auto& slot = pollers_[parts.index];
  parts.is_successor = slot.starts > 0;
  if (awaits_group(slot.outcome))
    parts.awaited = slot.outcome.error().message;
  slot.is_running = true;
  slot.policy.note_start(outside_->now());
  port_->start(std::move(parts));
}

void supervisor::note_report(const poller_report& report) {
  pollers_.at(report.index).last = report;
  const auto number = ++reports_;
  if (!desired_.options->until_end || phase_ != phase::running)
    return;
  for (const auto& partition : report.status.partitions) {
    if (partition.state == partition_state::finished)
      unfinished_.erase(partition.source);
    else
      unfinished_.insert(partition.source); // A seek may have moved a finished partition back.
  }
  if (report.is_finished && unfinished_.empty())
    stop(default_timeout);
  else if (std::ranges::all_of(pollers_, [](const poller& next) { return next.last.is_finished; }))
    after(grace_period(desired_.options->group_protocol), [this, number] {
      if (number == reports_)
        stop(default_timeout);
    });
}

void supervisor::stop(milliseconds timeout) {
  if (phase_ < phase::stopping) {
    phase_ = phase::stopping;
    owner_.on_stopping();
  }
  for (std::size_t index = 0; index < pollers_.size(); ++index)
    if (pollers_[index].is_running)
      port_->stop(index, timeout);
  after({}, [this] { advance_if_idle(); }); // All pollers may be waiting to restart.
}

void supervisor::replace(const desired_state& next, std::function<void()> then) {
  phase_ = phase::replacing;
  successor_ = next;
  on_replaced_ = std::move(then);
  for (std::size_t index = 0; index < pollers_.size(); ++index)
    if (pollers_[index].is_running)
      port_->stop_for_replacement(index);
  advance_if_idle();
}

void supervisor::note_end(std::size_t index, const expected<void>& outcome) {
  auto& slot = pollers_.at(index);
  slot.is_running = false;
  slot.outcome = outcome;
  if (phase_ == phase::running)
    on_failure(index);
  advance_if_idle();
}

void supervisor::on_failure(std::size_t index) {
  auto& slot = pollers_[index];
  if (awaits_group(slot.outcome)) {
    if (!std::exchange(slot.has_awaited_group, true))
      logger{desired_.options->logger}.warn(slot.outcome.error().message);
    after(std::chrono::seconds{1}, [this, index, starts = slot.starts] {
      if (phase_ != phase::running || pollers_[index].starts != starts)
        return;
      pass_on_offsets(pollers_[index]);
      start_again(index);
    });
    return;
  }
  const auto wait = slot.outcome || slot.last.is_lasting
                        ? std::nullopt
                        : slot.policy.note_failure(slot.outcome.error().code,
                                                   slot.last.status.counters.acknowledged > 0, outside_->now());
  if (!wait) {
    if (!slot.outcome && slot.policy.in_a_row() > 0)
      slot.outcome.error().message += fmt::format(" (after {} restart(s))", slot.policy.in_a_row());
    stop(default_timeout);
    return;
  }
  logger{desired_.options->logger}.warn(fmt::format("a poller has failed, and starts again in {} ({} of {}): {}",
                                                    format_duration(*wait), slot.policy.in_a_row(),
                                                    desired_.options->max_restarts, slot.outcome.error().message));
  after(*wait, [this, index, starts = slot.starts] {
    if (phase_ != phase::running || pollers_[index].starts != starts)
      return;
    ++earlier_.restarts;
    pass_on_offsets(pollers_[index]);
    start_again(index);
  });
}

/// Lets the next poller start at the offsets that the ended one had finished but not committed. Under at-most-once it
/// starts at the commit instead, because the records between the two offsets may have been sent.
void supervisor::pass_on_offsets(const poller& ended) const {
  special_starts starts;
  if (ended.last.is_last && desired_.options->guarantee == guarantee::at_least_once && !desired_.region)
    for (const auto& next : ended.last.status.partitions) {
      if (next.done == no_offset || next.committed == no_offset)
        continue;
      if (ended.outcome && next.done == next.committed) // Its offset must not win over a later owner's commit.
        desired_.plan->mark_committed(next.source);
      else
        starts[next.source] = {start_cause::predecessor, next.done, next.committed};
    }
  std::ignore = desired_.plan->add({}, starts);
}

void supervisor::start_again(std::size_t index) {
  auto& slot = pollers_[index];
  earlier_ += std::exchange(slot.last, {}).status.counters;
  ++slot.starts;
  slot.outcome =
      make_poller_parts(desired_, index, *outside_).map([this](poller_parts parts) { launch(std::move(parts)); });
  if (slot.outcome)
    return;
  slot.policy.note_start(outside_->now());
  on_failure(index);
}

void supervisor::start_successors() {
  const bool has_moved = successor_.plan != desired_.plan;
  desired_ = std::exchange(successor_, {});
  if (has_moved) {
    unfinished_ = desired_.plan->partitions();
    // The offsets that the listener keeps are those of the old cluster.
    port_->tell_listener({assignment_change::deleted, {unfinished_.begin(), unfinished_.end()}});
  }
  for (const auto& ended : pollers_) {
    if (!ended.outcome)
      logger{desired_.options->logger}.warn("a poller that is replaced did not end cleanly: " +
                                            ended.outcome.error().message);
    if (!has_moved)
      pass_on_offsets(ended);
  }
  phase_ = phase::running;
  for (std::size_t index = 0; index < pollers_.size() && phase_ == phase::running; ++index)
    start_again(index);
}

void supervisor::advance_if_idle() {
  if (phase_ == phase::running || phase_ == phase::ended || std::ranges::any_of(pollers_, &poller::is_running))
    return;
  const auto replaced = std::exchange(on_replaced_, nullptr);
  if (phase_ == phase::replacing)
    start_successors();
  if (replaced)
    replaced();
  // Some successors may have started.
  if (phase_ != phase::stopping || std::ranges::any_of(pollers_, &poller::is_running))
    return;
  phase_ = phase::ended;
  expected<void> outcome;
  for (const auto& next : pollers_)
    if (!next.outcome && !awaits_group(next.outcome))
      add_failure(outcome, next.outcome.error());
  // No poller runs, so the answer comes at once.
  collect_status([&](const consumer_status& last) { owner_.on_end(outcome, last); });
}

} // namespace weir::detail
