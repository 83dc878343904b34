// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/committer.hpp>

#include <weir/config/region_settings.hpp>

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
  selection asked;
  for (const auto& [source, stored] : commits)
    asked.topics.insert(source.topic);
  for (const auto& [name, layout] : cluster.topics(asked).value_or(kafka::topic_map{}))
    if (layout.problem && layout.problem->code == errc::unknown_topic)
      return error{errc::commit_failed, "cannot commit: " + layout.problem->message};
  return std::nullopt;
}

} // namespace

committer::committer(poller_context& context, std::function<void(const topic_partition&)> on_vanished)
    : context_{&context}, on_vanished_{std::move(on_vanished)} {}

void committer::track(const topic_partition& source, stored_commit current) {
  if (stored_.empty())
    next_periodic_ = context_->now + period_of(*context_->options);
  stored_[source] = std::move(current);
}

void committer::forget(const topic_partition& source) {
  const auto node = stored_.extract(source);
  if (!node)
    return;
  if (current_)
    *current_->cancelled = true;
  const bool is_committed = target(source, node.mapped()) == node.mapped();
  checkpointed_.erase(source);
  if (is_committed)
    return;
  for (auto& waiting : waiters_)
    if (waiting.outcome)
      waiting.outcome = fail(errc::commit_failed, to_string(source) + " was given up before it was committed");
}

offset committer::committed(const topic_partition& source) const {
  const auto found = stored_.find(source);
  return found == stored_.end() ? no_offset : found->second.position;
}

void committer::note_checkpoint(const commit_map& commits) {
  for (const auto& [source, next] : commits) {
    if (!stored_.contains(source))
      continue;
    checkpointed_[source] = next;
    if (context_->options->region->is_transactional)
      stored_[source] = next;
  }
  is_checkpoint_new_ = true;
}

offset committer::checkpointed(const topic_partition& source) const {
  const auto found = checkpointed_.find(source);
  return found == checkpointed_.end() ? no_offset : found->second.position;
}

stored_commit committer::target(const topic_partition& source, const stored_commit& stored) const {
  if (!context_->region)
    return {context_->records->commit_target(source, context_->now), stored.metadata};
  const auto found = checkpointed_.find(source);
  return found == checkpointed_.end() ? stored : found->second;
}

commit_map committer::targets(bool changed_only) const {
  commit_map wanted;
  for (const auto& [source, stored] : stored_)
    if (auto next = target(source, stored); next != stored || (!changed_only && next.position != no_offset))
      wanted.emplace_hint(wanted.end(), source, std::move(next));
  return wanted;
}

instant committer::step() {
  const bool is_moving = current_ && current_->moves && !stored_.empty();
  if (!waiters_.empty() && !is_moving && targets(true).empty())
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
  if (options.region && options.region->is_transactional) {
    next_periodic_ = never;
    return;
  }
  // A periodic commit repeats unchanged offsets too, so that they never expire while the consumer runs.
  const bool is_periodic = context_->now >= next_periodic_;
  const bool is_counted = options.commit_count && std::cmp_greater_equal(counted_, *options.commit_count);
  round work;
  if (std::exchange(is_checkpoint_new_, false) || is_periodic || is_counted || !waiters_.empty() ||
      context_->records->awaits_commit()) {
    work.commits = targets(!is_periodic);
    work.as_of = context_->records->openings();
    counted_ = 0;
  }
  if (work.commits.empty() &&
      context_->records->awaits_commit()) // After a seek, Kafka may have just that offset already.
    for (const auto& [source, stored] : stored_)
      context_->records->note_commit(source, stored.position);
  if (is_periodic)
    next_periodic_ = context_->now + period_of(options);
  for (const auto& [source, stored] : std::exchange(is_check_due_, false) ? stored_ : work.commits)
    if (committed(source) != no_offset)
      work.checked.push_back(source);
  if (work.checked.empty() && work.commits.empty())
    return;
  work.moves =
      std::ranges::any_of(work.commits, [this](const auto& entry) { return entry.second != stored_.at(entry.first); });
  work.begun = context_->now;
  work.is_awaited = !waiters_.empty();
  for (auto& waiting : waiters_)
    waiting.is_covered = true;
  current_ = work;
  context_->commits->run([cluster = context_->cluster, work] { return perform(cluster, work); },
                         [this, work](const round_result& result) { finish(work, result); });
}

/// Kafka deletes a topic's commits with the topic. So reading them first shows, with any broker and any librdkafka,
/// that a topic of the same name is not the one that these offsets belong to.
committer::round_result committer::perform(const kafka::cluster& cluster, round work) {
  const auto present = cluster.committed(work.checked);
  if (!present)
    return {{}, fail(errc::commit_failed, present.error().message)};
  round_result result;
  for (const auto& source : work.checked) {
    if (!present->contains(source)) {
      result.vanished.push_back(source);
      work.commits.erase(source);
    }
  }
  if (const auto deleted =
          work.is_awaited && !work.commits.empty() ? find_deleted_topic(cluster, work.commits) : std::nullopt)
    result.outcome = fail(*deleted);
  else if (!*work.cancelled)
    result.outcome = cluster.commit(work.commits);
  return result;
}

void committer::finish(const round& work, const round_result& result) {
  current_.reset();
  if (*work.cancelled) { // Whether it committed is unknown, and its partitions may be another tenure's by now.
    next_periodic_ = work.moves ? context_->now : next_periodic_;
    return;
  }
  for (const auto& source : result.vanished)
    on_vanished_(source);
  const auto is_covered = [](const waiter& next) { return next.is_covered; };
  if (!result.outcome) {
    context_->counters.failed_commits += work.commits.empty() ? 0U : 1U;
    const bool is_final = result.outcome.error().code != errc::commit_failed;
    // One failure is usual: Kafka refuses a commit that meets the end of a cooperative rebalance.
    const bool is_first = std::exchange(problem_, result.outcome.error().message).empty();
    if (is_first && !is_final)
      context_->log.info(problem_ + "; trying again");
    else if (std::exchange(warned_of_, problem_) != problem_)
      context_->log.warn(problem_);
    retry_at_ = context_->now + milliseconds{is_final ? 1000 : 100};
    next_periodic_ = work.moves ? context_->now : next_periodic_;
    if (is_final)
      answer_waiters(is_covered, fail(report_uncommitted()));
    return;
  }
  problem_.clear();
  warned_of_.clear();
  if (work.moves) {
    ++context_->counters.commits;
    context_->counters.commit_micros += micros_between(work.begun, context_->now);
  }
  for (const auto& [source, stored] : work.commits) {
    if (const auto tracked = stored_.find(source); tracked != stored_.end()) {
      tracked->second = stored;
      context_->records->note_commit(source, stored.position, work.as_of);
    }
  }
  answer_waiters(is_covered, {});
}

error committer::report_uncommitted() const {
  constexpr std::size_t most_named = 12;
  const auto uncommitted = targets(true);
  std::vector<std::string> ranges;
  for (const auto& [source, target] : uncommitted)
    if (ranges.size() < most_named)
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
