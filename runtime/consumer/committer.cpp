// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/committer.hpp>

#include <weir/runtime/consumer/offset_policy.hpp>
#include <weir/runtime/offsets/done_metadata.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <utility>

namespace weir::detail {

namespace {

milliseconds period_of(const settings& options) {
  return options.commit_period.value_or(std::chrono::seconds{5});
}

/// A topic's deletion causes a revoke, whose commit may come before Kafka has removed the topic's commits. librdkafka
/// would then try it again and again, and could put it into a new topic of the same name.
std::optional<error> find_deleted_topic(const kafka::cluster& cluster, const commit_map& commits) {
  const selection asked{.topics = kafka::topics_of(commits)};
  for (const auto& [name, layout] : cluster.topics(asked).value_or(kafka::topic_map{}))
    if (layout.problem && layout.problem->code == errc::unknown_topic)
      return error{errc::commit_failed, "cannot commit: " + layout.problem->message};
  return std::nullopt;
}

std::size_t longest_metadata(const commit_map& commits) {
  std::size_t longest = 0;
  for (const auto& [source, next] : commits)
    longest = std::max(longest, next.metadata.size());
  return longest;
}

} // namespace

committer::committer(poller_context& context, side_thread& thread, mismatch_handlers handlers)
    : context_{&context}, thread_{&thread}, handlers_{std::move(handlers)} {}

void committer::track(const topic_partition& source, stored_commit current) {
  if (stored_.empty())
    next_periodic_ = context_->now + period_of(*context_->options);
  context_->plan->history().note_commit(source, current);
  stored_[source] = std::move(current);
}

void committer::forget(const topic_partition& source) {
  const auto tracked = stored_.find(source);
  if (tracked == stored_.end())
    return;
  if (current_)
    current_->permit->withdraw();
  const bool is_committed = is_stored(source, context_->policy->commit_target(source, tracked->second));
  stored_.erase(tracked);
  overruling_.erase(source);
  if (is_committed)
    return;
  for (auto& waiting : waiters_)
    if (waiting.outcome)
      waiting.outcome = fail(errc::commit_failed, to_string(source) + " was given up before it was committed");
}

bool committer::cancel_commit(const partition_list& sources) {
  if (!current_ || std::ranges::none_of(sources, [this](const auto& next) { return current_->commits.contains(next); }))
    return true;
  current_->permit->withdraw();
  return !current_->permit->is_in_use();
}

void committer::note_expired(const topic_partition& source) {
  const auto tracked = stored_.find(source);
  if (tracked == stored_.end())
    return;
  tracked->second.position = no_offset;
  context_->policy->note_expired_commit(source);
  next_periodic_ = context_->now;
}

void committer::overrule_foreign(const topic_partition& source, bool lasts) {
  auto& is_lasting = overruling_[source];
  is_lasting = is_lasting || lasts;
  if (!lasts)
    mark_unconfirmed(source);
}

offset committer::committed(const topic_partition& source) const {
  const auto found = stored_.find(source);
  return found == stored_.end() ? no_offset : found->second.position;
}

void committer::note_stored(const topic_partition& source, const stored_commit& stored) {
  context_->plan->history().note_commit(source, stored_.at(source) = stored);
}

bool committer::is_stored(const topic_partition& source, const stored_commit& wanted) const {
  return wanted.position == no_offset || (wanted == stored_.at(source) && !unconfirmed_.contains(source));
}

commit_map committer::targets(bool changed_only) const {
  commit_map wanted;
  for (const auto& [source, stored] : stored_)
    if (auto next = context_->policy->commit_target(source, stored);
        changed_only ? !is_stored(source, next) : next.position != no_offset)
      wanted.emplace_hint(wanted.end(), source, std::move(next));
  return wanted;
}

instant committer::step() {
  if (!waiters_.empty() && targets(true).empty())
    answer_waiters([](const waiter&) { return true; }, {});
  const auto is_late = [this](const waiter& next) { return next.deadline <= context_->now; };
  if (std::ranges::any_of(waiters_, is_late))
    answer_waiters(is_late, fail(report_uncommitted()));
  if (!current_ && context_->now >= retry_at_)
    begin_if_due();
  auto next = never;
  if (!current_ && !stored_.empty())
    next = retry_at_ > context_->now ? retry_at_ : next_periodic_;
  for (const auto& waiting : waiters_)
    next = std::min(next, waiting.deadline);
  return next;
}

void committer::begin_if_due() {
  const auto& options = *context_->options;
  if (is_disabled_) {
    next_periodic_ = never;
    return;
  }
  // A periodic commit repeats unchanged offsets too, so that they never expire while the consumer runs.
  const bool is_periodic = context_->now >= next_periodic_;
  const bool is_counted = options.commit_count && std::cmp_greater_equal(counted_, *options.commit_count);
  round work;
  if (std::exchange(is_commit_due_, false) || is_periodic || is_counted || !waiters_.empty() ||
      context_->records->awaits_commit()) {
    work.commits = targets(!is_periodic);
    work.as_of = context_->records->openings();
    counted_ = 0;
  }
  // After a seek, Kafka may already have the offset that an at-most-once batch waits for.
  if (work.commits.empty() && context_->records->awaits_commit())
    for (const auto& [source, stored] : stored_)
      context_->records->note_commit(source, stored.position);
  if (is_periodic)
    next_periodic_ = context_->now + period_of(options);
  for (const auto& [source, stored] : std::exchange(is_check_due_, false) ? stored_ : work.commits) {
    const auto tried = unconfirmed_.find(source);
    if (committed(source) != no_offset)
      work.checked[source] = {committed(source), tried == unconfirmed_.end() ? no_offset : tried->second,
                              !overruling_.contains(source), has_done_set(stored_.at(source).metadata)};
  }
  if (!work.checked.empty() || !work.commits.empty())
    begin(std::move(work));
}

void committer::begin(round work) {
  for (const auto& [source, next] : work.commits) {
    if (is_stored(source, next))
      continue;
    work.moves = true;
    unconfirmed_[source] = next.position; // Until Kafka confirms it, it may or may not have been stored.
    context_->plan->history().note_attempt(source, next);
  }
  work.begun = context_->now;
  work.is_awaited = !waiters_.empty();
  for (auto& waiting : waiters_)
    waiting.is_covered = true;
  current_ = work;
  thread_->run(
      [cluster = context_->cluster, work, has_group = context_->options->has_group] {
        return has_group ? perform(cluster, work) : round_result{{}, {}, {}, work.commits, {}};
      },
      [this, work](const round_result& result) { finish(work, result); });
}

committer::round_result committer::perform(const kafka::cluster& cluster, const round& work) {
  auto topics = kafka::topics_of(work.commits);
  topics.merge(kafka::topics_of(work.checked));
  round_result result;
  const auto failures = kafka::try_by_topic(
      topics, [&](const std::set<std::string>& some) { return perform_for(cluster, work, some, result); });
  if (!failures.empty())
    result.outcome = fail(failures.begin()->second);
  return result;
}

/// A round reads the commits before it writes them. Kafka deletes commits with their topic, so this keeps an old
/// topic's offsets out of a new one of the same name. It also keeps an operator's reset from being overwritten.
expected<void> committer::perform_for(const kafka::cluster& cluster, const round& work,
                                      const std::set<std::string>& topics, round_result& result) {
  partition_list checked;
  for (const auto& [source, own] : work.checked)
    if (topics.contains(source.topic))
      checked.push_back(source);
  const auto present = cluster.committed(checked);
  if (!present)
    return fail(present.error().code == errc::denied ? errc::denied : errc::commit_failed, present.error().message);
  auto commits = kafka::of_topics(work.commits, topics);
  for (const auto& source : checked) {
    const auto& own = work.checked.at(source);
    const auto found = present->find(source);
    if (found == present->end()) {
      result.missing.insert(source);
      commits.erase(source);
      continue;
    }
    result.seen.insert(source);
    if (const auto& [position, metadata] = found->second;
        own.yields && (own.has_done_set || (position != own.stored && position != own.tried)) &&
        !parse_marker(metadata)) {
      result.foreign[source] = position;
      commits.erase(source);
    }
  }
  if (const auto deleted = work.is_awaited && !commits.empty() ? find_deleted_topic(cluster, commits) : std::nullopt)
    return fail(*deleted);
  expected<void> outcome;
  work.permit->use([&] { outcome = cluster.commit(commits).map([&] { result.confirmed.merge(commits); }); });
  return outcome;
}

void committer::finish(const round& work, const round_result& result) {
  current_.reset();
  if (work.permit->is_withdrawn()) { // The partitions may have been reassigned, so they stay unconfirmed.
    next_periodic_ = work.moves ? context_->now : next_periodic_;
    return;
  }
  note_confirmed(work, result.confirmed);
  note_mismatches(result);
  if (!result.outcome && result.outcome.error().code == errc::record_too_large &&
      context_->policy->shrink_metadata(longest_metadata(work.commits))) {
    is_commit_due_ = true;
    return;
  }
  if (!result.outcome) {
    note_failure(work, result.outcome.error());
    return;
  }
  problem_.clear();
  warned_of_.clear();
  if (work.moves && !result.confirmed.empty()) {
    ++context_->counters.commits;
    context_->counters.commit_micros += micros_between(work.begun, context_->now);
  }
  if (result.missing.empty() && result.foreign.empty())
    answer_waiters([](const waiter& next) { return next.is_covered; }, {});
  else
    retry_at_ = context_->now + milliseconds{100};
}

void committer::note_confirmed(const round& work, const commit_map& confirmed) {
  for (const auto& [source, stored] : confirmed) {
    note_stored(source, stored);
    context_->policy->note_metadata_taken(stored.metadata.size());
    unconfirmed_.erase(source);
    if (const auto overruled = overruling_.find(source); overruled != overruling_.end() && !overruled->second)
      overruling_.erase(overruled);
    context_->records->note_commit(source, stored.position, work.as_of);
  }
}

void committer::note_mismatches(const round_result& result) {
  for (const auto& source : result.seen)
    context_->plan->history().note_commit_seen(source);
  for (const auto& source : result.missing) {
    if (committed(source) == no_offset)
      continue;
    context_->policy->note_missing_commit(source);
    handlers_.on_missing(source);
  }
  for (const auto& [source, position] : result.foreign) {
    if (overruling_.contains(source)) // A seek has come meanwhile.
      continue;
    auto& stored = stored_.at(source);
    stored = {position, without_done_set(stored.metadata)};
    context_->plan->history().note_commit(source, stored);
    unconfirmed_.erase(source);
    handlers_.on_foreign(source, position);
  }
}

void committer::note_failure(const round& work, const error& reason) {
  context_->counters.failed_commits += work.commits.empty() ? 0U : 1U;
  const bool is_final = reason.code != errc::commit_failed;
  // One failure is usual: Kafka refuses a commit that meets the end of a cooperative rebalance.
  const bool is_first = std::exchange(problem_, reason.message).empty();
  if (is_first && !is_final)
    context_->log.info(problem_ + "; trying again");
  else if (std::exchange(warned_of_, problem_) != problem_)
    context_->log.warn(problem_);
  retry_at_ = context_->now + milliseconds{is_final ? 1000 : 100};
  next_periodic_ = work.moves ? context_->now : next_periodic_;
  if (is_final)
    answer_waiters([](const waiter& next) { return next.is_covered; }, fail(report_uncommitted()));
}

error committer::report_uncommitted() const {
  constexpr std::size_t max_named = 12;
  const auto uncommitted = targets(true);
  std::vector<std::string> ranges;
  for (const auto& [source, target] : uncommitted)
    if (ranges.size() < max_named)
      ranges.push_back(
          fmt::format("{} from {} to {}", to_string(source), committed(source).value, target.position.value));
  if (uncommitted.size() > ranges.size())
    ranges.push_back(fmt::format("{} more partitions", uncommitted.size() - ranges.size()));
  return {errc::commit_failed, fmt::format("offsets are not committed ({}): {}", fmt::join(ranges, ", "),
                                           problem_.empty() ? "Kafka did not confirm them in time" : problem_)};
}

void committer::answer_waiters(const std::function<bool(const waiter&)>& which, const expected<void>& outcome) {
  std::vector<waiter> answered;
  std::ranges::copy_if(waiters_, std::back_inserter(answered), which);
  std::erase_if(waiters_, which);
  for (const auto& next : answered)
    next.then(outcome ? next.outcome : outcome);
}

} // namespace weir::detail
