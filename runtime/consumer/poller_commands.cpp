// SPDX-License-Identifier: Apache-2.0
// The part of `poller_core` that commands steer.
#include <weir/runtime/consumer/poller_core.hpp>

namespace weir::detail {

assignment_snapshot poller_core::snapshot_assignment() {
  constexpr milliseconds longest_claim{5000}; // The control actor needs far less, but might be gone.
  // Under KIP-848, nothing tells a poller that another one's partitions come with its next heartbeat.
  constexpr std::chrono::seconds heartbeat{6};
  const bool may_be_passing = context_.options->group_protocol == group_protocol::consumer &&
                              context_.options->pollers > 1 && last_release_ != instant{} &&
                              context_.now < last_release_ + heartbeat;
  assignment_snapshot mine{{}, phase_ == phase::waiting || (is_settled() && !may_be_passing)};
  if (phase_ != phase::running)
    return mine;
  claimed_until_ = outside_->now() + longest_claim;
  for (const auto& source : assignment_.owned())
    if (assignment_.holds(source))
      mine.held.insert(source);
  return mine;
}

void poller_core::change(const desired_state_change& wanted,
                         const std::function<void(const assignment_snapshot&)>& then) {
  claimed_until_ = {};
  context_.now = outside_->now();
  assignment_snapshot moved;
  if (phase_ <= phase::running) {
    dispatcher_.apply_desired(wanted.next.paused, wanted.next.limit);
    dispatcher_.reweigh(wanted.next.options->priorities);
    const auto before = std::exchange(context_.options, wanted.next.options);
    if (before != context_.options)
      watch_.reselect();
    if (region_) {
      change_region(wanted, *before, then);
      return;
    }
    for (const auto& [source, target] : wanted.seeks)
      if (assignment_.move(source, target))
        moved.held.insert(source);
  }
  if (region_)
    moved.outcome = fail(errc::stopped, "the consumer is stopping");
  // A commit that fails is logged and tried again. The partitions have moved all the same.
  if (moved.held.empty())
    changes_.emplace_back([then, moved](const assignment_snapshot&) { then(moved); });
  else
    commit(context_.options->broker_timeout, [then, moved](const expected<void>&) { then(moved); });
}

/// The answer waits until the store has the change.
void poller_core::change_region(const desired_state_change& wanted, const settings& before,
                                const std::function<void(const assignment_snapshot&)>& then) {
  assignment_snapshot moved;
  offset_map seeks;
  for (const auto& [source, target] : wanted.seeks)
    if (assignment_.holds(source))
      seeks[*moved.held.insert(source).first] = target.from;
  const auto finish = [then, moved](const expected<void>& outcome) { then({moved.held, true, outcome}); };
  const auto kind = wanted.region_request ? wanted.region_request->kind : region_request_kind::move;
  if (before.reads.partitions == context_.options->reads.partitions) {
    if (wanted.region_request || !seeks.empty())
      region_request(kind, wanted.region_request ? wanted.region_request->offsets : seeks, finish);
    else
      finish({});
    return;
  }
  source_events::unassigned removed;
  std::ranges::set_difference(before.reads.partitions, context_.options->reads.partitions,
                              std::back_inserter(removed.partitions));
  adopt_by_ = removed.partitions.empty() ? context_.now + context_.options->broker_timeout : instant{};
  context_.region->tell(std::move(removed));
  changes_.emplace_back([this, seeks, finish](const assignment_snapshot&) {
    if (adopt_by_ == instant{} || is_settled())
      region_request(region_request_kind::move, seeks, finish);
    else
      finish(fail(errc::timed_out, "the partitions are added, but not all are checkpointed yet; see the status"));
  });
}

/// A stage that does not drain must not keep the caller waiting. The checkpoint may still be stored later.
void poller_core::checkpoint_by(instant deadline, completion then) {
  const auto answer = [open = std::make_shared<completion>(std::move(then))](const expected<void>& stored) {
    if (const auto waiting = std::exchange(*open, nullptr))
      waiting(stored ? stored : fail(errc::commit_failed, stored.error().message));
  };
  const auto is_stored = std::make_shared<bool>(false);
  deadlines_.add(deadline, [answer, is_stored] {
    answer(*is_stored ? expected<void>{} : fail(errc::timed_out, "the region did not store a checkpoint in time"));
  });
  context_.region->region_request(region_request_kind::checkpoint, {},
                                  [this, answer, is_stored](const expected<void>& stored) {
                                    *is_stored = stored.has_value();
                                    answer_when_committed(stored, answer);
                                  });
}

void poller_core::answer_when_committed(const expected<void>& stored, const completion& then) {
  if (stored)
    assignment_.commits().request(context_.now + region_commit_patience, [then](const expected<void>&) { then({}); });
  else
    then(stored);
}

void poller_core::region_request(region_request_kind kind, offset_map offsets, const completion& then) {
  if (!region_ || phase_ >= phase::closing) {
    then(fail(errc::stopped, "the consumer is stopping"));
    return;
  }
  region_->region_request(kind, std::move(offsets),
                          [this, then](const expected<void>& stored) { answer_when_committed(stored, then); });
}

void poller_core::answer_changes() {
  if (phase_ == phase::running && context_.now < adopt_by_ && !is_settled())
    return;
  if (changes_.empty() || (phase_ == phase::running && !assignment_.is_shed()) || phase_ == phase::stopping)
    return;
  for (const auto& then : std::exchange(changes_, {}))
    then({});
}

} // namespace weir::detail
