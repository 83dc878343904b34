// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/assignment.hpp>

#include <weir/runtime/consumer/region_link.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

assignment::assignment(poller_context& context)
    : context_{&context}, committer_{context, [this](const topic_partition& source) { note_vanished_commit(source); }},
      locator_{context, [this](const topic_partition& source, const location& found) { open(source, found); }} {}

void assignment::take(const partition_list& sources) {
  const auto id = ++last_id_;
  partition_list added;
  for (const auto& source : sources)
    if (context_->options->reads.includes(source) && tenures_.try_emplace(source, tenure{id}).second)
      added.push_back(source);
  if (added.empty())
    return;
  context_->log.info("assigned " + to_string(added));
  context_->port->announce({assignment_change::assigned, added}, context_->options->ack_timeout,
                           [this, added, id](const expected<start_offsets>& supplied) { start(added, id, supplied); });
}

void assignment::start(const partition_list& sources, std::uint64_t id, const expected<start_offsets>& supplied) {
  for (const auto& source : sources) {
    const auto owned = tenures_.find(source);
    if (owned == tenures_.end() || owned->second.id != id || owned->second.is_leaving)
      continue;
    if (!supplied) { // Starting anywhere else could skip records that the application has not stored.
      context_->give_up(supplied.error());
      return;
    }
    const auto given = supplied->offsets.find(source);
    if (given == supplied->offsets.end())
      locator_.find_start(source, std::nullopt);
    else if (given->second >= offset{0})
      locator_.find_start(source, given->second);
    else
      context_->give_up({errc::offset_out_of_range, fmt::format("the listener gave the start offset {} for {}",
                                                                given->second.value, to_string(source))});
  }
}

void assignment::open(const topic_partition& source, const location& found) {
  if (found.wanted) {
    go_on(source, *found.wanted, found.start.position);
    return;
  }
  if (context_->region) {
    tenures_.at(source).is_granted = true;
    committer_.track(source, found.found);
    context_->region->tell(
        news::granted{{{source, {found.start, context_->plan->take_command(source), found.found.metadata}}}});
    return;
  }
  if (found.is_new_log) {
    ++context_->counters.replaced_logs;
    context_->log.warn(to_string(source) + " has lost its commit, so its topic was deleted and created again; the old "
                                           "offsets are void, and it is read from its beginning");
    notify(assignment_change::deleted, {source});
  }
  close(source);
  context_->plan->mark_committed(source);
  context_->records->open(source, found.start.position, context_->plan->stop_at(source));
  committer_.track(source, found.start);
}

void assignment::note_vanished_commit(const topic_partition& source) {
  close(source);
  if (context_->region)
    context_->give_up({errc::checkpoint_mismatch,
                       to_string(source) +
                           " has lost its commit, so its topic or the group was deleted; if "
                           "the topic was, the region's offsets are void, so give the region another name"},
                      true);
  else if (!tenures_.at(source).is_leaving)
    locator_.find_start(source, std::nullopt);
}

bool assignment::start_reading(const topic_partition& source, offset at) {
  const auto owned = tenures_.find(source);
  if (owned == tenures_.end() || owned->second.is_leaving || !owned->second.is_granted)
    return false;
  context_->records->open(source, at, context_->plan->stop_at(source));
  return true;
}

void assignment::stop_reading(const topic_partition& source) {
  if (context_->records->find(source))
    locator_.cancel(source);
  context_->records->close(source);
}

void assignment::go_on(const topic_partition& source, offset wanted, offset next) {
  const auto* records = context_->records->find(source);
  if (!records)
    return;
  if (next < records->position()) {
    ++context_->counters.replaced_logs;
    context_->log.warn(fmt::format("the log of {} no longer reaches offset {}; going on from {}", to_string(source),
                                   records->position().value, next.value));
    if (context_->region)
      context_->region->tell(fault{{errc::offset_out_of_range, "the log of " + to_string(source) + " was truncated"},
                                   blame::member,
                                   {{source, next}}});
    else
      context_->records->open(source, next, context_->plan->stop_at(source));
    return;
  }
  if (next > wanted) {
    context_->counters.skipped += static_cast<std::uint64_t>(next - wanted);
    context_->log.warn(fmt::format("skipped offsets {} to {} of {}: Kafka deleted offset {} before it was read",
                                   wanted.value, next.value - 1, to_string(source), wanted.value));
  }
  context_->records->skip_to(source, next);
}

void assignment::relocate(const topic_partition& source, offset wanted) {
  if (context_->records->suspend(source))
    locator_.find_way_on(source, wanted);
}

void assignment::give_up(const partition_list& sources, instant deadline, release_handler then, milliseconds patience) {
  if (handover_ && handover_->has_told_listener())
    for (const auto& source : handover_->sources())
      if (const auto owned = tenures_.find(source); owned != tenures_.end())
        owned->second.is_announced = false;
  partition_list leaving;
  partition_list announced;
  for (const auto& source : sources) {
    const auto owned = tenures_.find(source);
    if (owned == tenures_.end())
      continue;
    leaving.push_back(source);
    if (owned->second.is_announced)
      announced.push_back(source);
    note_end_of_replay(source);
    owned->second.is_leaving = true;
    locator_.cancel(source);
    context_->records->drain(source);
  }
  handover_.emplace(*context_, committer_, std::move(leaving), std::move(announced), deadline, patience);
  on_released_ = std::move(then);
}

void assignment::note_end_of_replay(const topic_partition& source) const {
  if (context_->records->is_replaying(source) && holds(source))
    context_->log.warn("the replay of " + to_string(source) + " is cut short, because the partition is given up");
}

bool assignment::shed() {
  if (is_shed())
    return true;
  auto gone = owned();
  std::erase_if(gone, [this](const topic_partition& source) { return context_->options->reads.includes(source); });
  if (let_go(gone))
    shed_for_ = context_->options;
  return is_shed();
}

bool assignment::let_go(const partition_list& sources) {
  if (!sources.empty() && !handover_)
    give_up(sources, context_->now + context_->options->revoke_timeout,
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

bool assignment::move(const topic_partition& source, const jump& wanted) {
  if (!holds(source))
    return false;
  if (!wanted.until)
    context_->records->open(source, wanted.from, context_->plan->stop_at(source));
  if (!wanted.until || context_->records->replay(source, wanted.from, *wanted.until))
    locator_.cancel(source);
  return true;
}

bool assignment::holds(const topic_partition& source) const {
  return context_->records->find(source) != nullptr && !tenures_.at(source).is_leaving;
}

void assignment::lose(const partition_list& sources) {
  partition_list lost;
  for (const auto& source : sources) {
    close(source);
    if (tenures_.erase(source) > 0)
      lost.push_back(source);
  }
  if (lost.empty())
    return;
  context_->log.warn("lost " + to_string(lost) + "; what was done since the last commit may be delivered again");
  notify(assignment_change::lost, std::move(lost));
}

void assignment::close(const topic_partition& source) {
  locator_.cancel(source);
  committer_.forget(source);
  context_->records->close(source);
  if (const auto owned = tenures_.find(source);
      owned != tenures_.end() && std::exchange(owned->second.is_granted, false))
    context_->region->tell(news::gone{{source}});
}

void assignment::notify(assignment_change change, partition_list sources) {
  context_->port->announce({change, std::move(sources)}, context_->options->ack_timeout,
                           [log = context_->log](const expected<start_offsets>& reply) {
                             if (!reply)
                               log.warn(reply.error().message);
                           });
}

instant assignment::step() {
  auto next = handover_ ? handover_->step() : never;
  next = std::min({next, locator_.step(), committer_.step()});
  if (!handover_ || !handover_->is_done())
    return next;
  const auto finished = std::move(*handover_);
  handover_.reset();
  auto last_seen = describe();
  for (const auto& source : finished.sources()) {
    close(source);
    tenures_.erase(source);
  }
  std::exchange(on_released_, {})(finished.outcome(), std::move(last_seen));
  return context_->now;
}

partition_list assignment::owned() const {
  partition_list sources;
  for (const auto& [source, held] : tenures_)
    sources.push_back(source);
  return sources;
}

bool assignment::is_steady() const {
  return !handover_ && context_->records->open_count() == tenures_.size();
}

std::vector<partition_status> assignment::describe() const {
  std::vector<partition_status> all;
  for (const auto& [source, held] : tenures_) {
    partition_status status;
    status.source = source;
    if (context_->records->find(source))
      status = context_->records->describe(source);
    status.committed = committer_.committed(source);
    status.checkpointed = committer_.checkpointed(source);
    if (status.detail.empty() && status.state == partition_state::starting && held.is_granted)
      status.detail = context_->region->last_report().problem;
    if (status.detail.empty())
      status.detail =
          status.state == partition_state::waiting_for_commit ? committer_.problem() : locator_.problem(source);
    all.push_back(std::move(status));
  }
  return all;
}

} // namespace weir::detail
