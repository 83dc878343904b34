// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/assignment.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

assignment::assignment(poller_context& context, side_thread& commit_thread)
    : context_{&context},
      committer_{context,
                 commit_thread,
                 {[this](const topic_partition& source) {
                    const auto* records = context_->records->find(source);
                    offset_resolver_.check(source, records ? records->position() : committer_.committed(source),
                                           query_kind::missing_commit);
                  },
                  [this](const topic_partition& source, offset position) { note_foreign_commit(source, position); }}},
      offset_resolver_{context, [this](const location_map& found) { context_->policy->apply_locations(found); }} {}

void assignment::take(const partition_list& sources) {
  const auto id = ++last_id_;
  partition_list added;
  for (const auto& source : sources)
    if (context_->options->reads.includes(source) && owned_.try_emplace(source, ownership{id}).second)
      added.push_back(source);
  if (added.empty())
    return;
  context_->log.info("assigned " + to_string(added));
  context_->port->announce({assignment_change::assigned, added}, context_->options->ack_timeout,
                           [this, added, id](const expected<start_offsets>& supplied) { start(added, id, supplied); });
}

void assignment::start(const partition_list& sources, std::uint64_t id, const expected<start_offsets>& supplied) {
  for (const auto& source : sources) {
    const auto owned = owned_.find(source);
    if (owned == owned_.end() || owned->second.id != id || owned->second.is_leaving)
      continue;
    if (!supplied) { // Starting anywhere else could skip records that the application has not stored.
      context_->fail_poller(supplied.error());
      return;
    }
    const auto given = supplied->offsets.find(source);
    owned->second.is_supplied = given != supplied->offsets.end();
    if (given == supplied->offsets.end())
      offset_resolver_.find_start(source, std::nullopt);
    else if (given->second >= offset{0})
      offset_resolver_.find_start(source, given->second);
    else
      context_->fail_poller({errc::offset_out_of_range, fmt::format("the listener gave the start offset {} for {}",
                                                                    given->second.value, to_string(source))});
  }
}

void assignment::apply(const location_map& found, const start_handler& start_partition) {
  partition_list expired;
  for (const auto& [source, next] : found) {
    if (next.has_expired && (next.kind == query_kind::start || committer_.committed(source) != no_offset))
      expired.push_back(source);
    if (next.kind != query_kind::start)
      follow_log(source, next);
    else
      start_partition(source, next);
    if (next.has_expired && next.kind != query_kind::start)
      committer_.note_expired(source);
  }
  if (!expired.empty())
    context_->log.warn(fmt::format("the commits of {} have expired or were deleted; the logs are the same, so reading "
                                   "goes on where it was",
                                   to_string(expired)));
}

void assignment::open(const topic_partition& source, offset at, std::optional<offset> stop_at, done_set inherited) {
  context_->records->open(source, at, stop_at, std::move(inherited));
  owned_.at(source).checked_to = at;
}

void assignment::revoke(const partition_list& sources, instant deadline, release_handler then, milliseconds patience) {
  if (revocation_ && revocation_->has_told_listener())
    for (const auto& source : revocation_->sources())
      if (const auto owned = owned_.find(source); owned != owned_.end())
        owned->second.is_announced = false;
  partition_list leaving;
  partition_list announced;
  for (const auto& source : sources) {
    const auto owned = owned_.find(source);
    if (owned == owned_.end())
      continue;
    leaving.push_back(source);
    if (owned->second.is_announced)
      announced.push_back(source);
    note_end_of_replay(source);
    owned->second.is_leaving = true;
    offset_resolver_.cancel(source);
    context_->records->drain(source, context_->now + (deadline - context_->now) / 3);
  }
  revocation_.emplace(*context_, std::move(leaving), std::move(announced), deadline, patience);
  on_released_ = std::move(then);
}

void assignment::note_end_of_replay(const topic_partition& source) const {
  if (context_->records->is_replaying(source) && holds(source))
    context_->log.warn("the replay of " + to_string(source) + " is cut short, because the partition is given up");
}

bool assignment::revoke_unselected() {
  if (is_selection_applied())
    return true;
  auto gone = owned();
  std::erase_if(gone, [this](const topic_partition& source) { return context_->options->reads.includes(source); });
  if (try_revoke(gone))
    applied_selection_ = context_->options;
  return is_selection_applied();
}

bool assignment::try_revoke(const partition_list& sources) {
  if (!sources.empty() && !revocation_)
    revoke(sources, context_->now + context_->options->revoke_timeout,
           [this, sources](const expected<void>& outcome, const auto& /*partitions*/) {
             report_release(sources, outcome);
           });
  return sources.empty();
}

void assignment::report_release(const partition_list& sources, const expected<void>& outcome) const {
  if (!outcome)
    context_->log.warn("the handover was not clean: " + outcome.error().message);
  if (!sources.empty())
    context_->log.info("revoked " + to_string(sources));
}

void assignment::reopen(const topic_partition& source, offset at) {
  offset_resolver_.cancel(source);
  context_->plan->history().note_move(source, at);
  context_->records->open(source, at, context_->plan->stop_at(source));
  if (owned_.at(source).is_leaving)
    context_->records->drain(source);
}

void assignment::note_foreign_commit(const topic_partition& source, offset position) {
  context_->log.warn(fmt::format("another program has committed offset {} of {}; going on there, and not at {}",
                                 position.value, to_string(source), context_->records->describe(source).done.value));
  reopen(source, position);
}

bool assignment::holds(const topic_partition& source) const {
  return context_->records->find(source) != nullptr && !owned_.at(source).is_leaving;
}

void assignment::lose(const partition_list& sources) {
  partition_list lost;
  for (const auto& source : sources) {
    close(source);
    context_->policy->release(source);
    if (revocation_)
      revocation_->note_lost(source);
    if (owned_.erase(source) > 0)
      lost.push_back(source);
  }
  if (lost.empty())
    return;
  context_->log.warn("lost " + to_string(lost) + "; what was done since the last commit may be delivered again");
  notify(assignment_change::lost, std::move(lost));
}

void assignment::close(const topic_partition& source) {
  offset_resolver_.cancel(source);
  committer_.forget(source);
  context_->records->close(source);
}

void assignment::notify(assignment_change change, partition_list sources) {
  context_->port->announce({change, std::move(sources)}, context_->options->ack_timeout,
                           [log = context_->log](const expected<start_offsets>& reply) {
                             if (!reply)
                               log.warn(reply.error().message);
                           });
}

instant assignment::step() {
  if (context_->now >= next_check_) {
    // The first records after a quiet time are checked soon, so that the mark covers them.
    const auto period =
        std::max(context_->options->commit_period.value_or(std::chrono::seconds{5}), milliseconds{1000});
    next_check_ = context_->now + (check_new_records() > 0 ? period : milliseconds{100});
  }
  auto next = revocation_ ? revocation_->step() : never;
  next = std::min({next, offset_resolver_.step(), committer_.step()});
  if (!revocation_ || !revocation_->is_done())
    return next;
  if (context_->now < revocation_->deadline() && !context_->policy->prepare_release(revocation_->sources()))
    return std::min(next, revocation_->deadline());
  const auto finished = std::move(*revocation_);
  revocation_.reset();
  auto last_seen = describe();
  for (const auto& source : finished.sources()) {
    close(source);
    context_->policy->release(source);
    owned_.erase(source);
  }
  std::exchange(on_released_, {})(finished.outcome(), std::move(last_seen));
  return context_->now;
}

partition_list assignment::owned() const {
  partition_list sources;
  for (const auto& [source, held] : owned_)
    sources.push_back(source);
  return sources;
}

bool assignment::is_steady() const {
  return !revocation_ && context_->records->open_count() == owned_.size() && context_->policy->are_starts_confirmed();
}

std::vector<partition_status> assignment::describe() const {
  std::vector<partition_status> all;
  for (const auto& [source, held] : owned_) {
    partition_status status;
    status.source = source;
    if (context_->records->find(source))
      status = context_->records->describe(source);
    status.committed = committer_.committed(source);
    context_->policy->describe(status);
    if (status.detail.empty())
      status.detail =
          status.state == partition_state::waiting_for_commit ? committer_.problem() : offset_resolver_.problem(source);
    all.push_back(std::move(status));
  }
  return all;
}

} // namespace weir::detail
