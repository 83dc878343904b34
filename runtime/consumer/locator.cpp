// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/locator.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <set>

namespace weir::detail {

/// The blocking half, on a side thread.
class locator::job {
public:
  job(const poller_context& context, query_map asked, cancel_flag cancelled)
      : options_{context.options}, plan_{context.plan}, cluster_{context.cluster}, asked_{std::move(asked)},
        cancelled_{std::move(cancelled)} {}

  answers operator()() const {
    answers result;
    if (const auto done = locate_all(result); !done)
      for (const auto& [source, query] : asked_)
        if (auto& answer = result.each[source]; answer)
          answer = fail(done.error());
    return result;
  }

private:
  expected<void> locate_all(answers& result) const {
    const auto topics = cluster_.topics(options_->reads);
    if (!topics)
      return fail(topics.error());
    partition_list readable;
    partition_list strayed;
    for (const auto& [source, query] : asked_) {
      if (const auto obstacle = kafka::find_obstacle(*topics, source))
        result.each[source] = fail(*obstacle);
      else
        (query.wanted ? strayed : readable).push_back(source);
    }
    readable.insert(readable.end(), strayed.begin(), strayed.end());
    return cluster_.committed(readable).and_then([&](const commit_map& commits) {
      return cluster_.bounds(readable, strayed).and_then([&](const log_bounds& bounds) {
        return locate_readable(readable, commits, bounds, result);
      });
    });
  }

  expected<void> locate_readable(const partition_list& readable, const commit_map& commits, const log_bounds& bounds,
                                 answers& result) const {
    commit_map starts;
    for (const auto& source : readable) {
      const auto stored = commits.contains(source) ? std::optional{commits.at(source)} : std::nullopt;
      const auto found = result.each[source] = locate(source, stored, bounds);
      if (!found) {
        result.fatal = found.error();
        return fail(found.error());
      }
      if (!found->wanted && found->start != stored && !options_->region) // A region commits only what it has stored.
        starts.emplace(source, found->start);
    }
    if (*cancelled_)
      return fail(errc::stopped, "");
    auto committed = cluster_.commit(starts);
    // A member that the group has dropped will hear of it, and join again. Nothing cures the same refusal for others.
    if (!committed && committed.error().code != errc::commit_failed && !options_->joins_group())
      result.fatal = committed.error();
    return committed;
  }

  [[nodiscard]] expected<location> locate(const topic_partition& source, const std::optional<stored_commit>& stored,
                                          const log_bounds& bounds) const {
    const auto& query = asked_.at(source);
    const auto beginning = bounds.beginnings.at(source);
    if (options_->region)
      return locate_in_region(source, stored, bounds);
    if (query.wanted && stored)
      return choose_after_reset(options_->reset, source, *query.wanted, beginning, bounds.ends.at(source))
          .map([&](offset next) { return location{{next, stored->metadata}, false, query.wanted}; });
    return plan_->choose(source, stored, query.supplied, beginning).map([&](const stored_commit& start) {
      return location{start, !stored && plan_->has_had_commit(source), std::nullopt};
    });
  }

  /// The start counts only if the store has no checkpoint, so it may be missing.
  [[nodiscard]] expected<location> locate_in_region(const topic_partition& source,
                                                    const std::optional<stored_commit>& stored,
                                                    const log_bounds& bounds) const {
    const auto& query = asked_.at(source);
    const auto beginning = bounds.beginnings.at(source);
    if (!query.wanted)
      return location{plan_->choose(source, stored, query.supplied, beginning).value_or(stored_commit{no_offset, {}}),
                      false, std::nullopt, stored.value_or(stored_commit{no_offset, {}})};
    const auto end = bounds.ends.at(source);
    if (*query.wanted >= beginning && *query.wanted <= end)
      return location{{*query.wanted, {}}, false, query.wanted};
    return fail(errc::offset_out_of_range,
                fmt::format("the region needs offset {1} of {0}, but its log runs from {2} to {3}, so records are lost "
                            "to it; to go on with "
                            "the state as it is, run weir checkpoints rewind --partition '{0}' --offset {2}; to start "
                            "anew, give the region another name",
                            to_string(source), query.wanted->value, beginning.value, end.value));
  }

  std::shared_ptr<const settings> options_;
  std::shared_ptr<start_plan> plan_;
  kafka::cluster cluster_;
  query_map asked_;
  cancel_flag cancelled_;
};

locator::locator(poller_context& context, std::function<void(const topic_partition&, const location&)> on_found)
    : context_{&context}, on_found_{std::move(on_found)} {}

void locator::find_start(const topic_partition& source, std::optional<offset> supplied) {
  pending_[source] = {++last_id_, supplied, std::nullopt, {}};
  retry_at_ = {};
}

void locator::find_way_on(const topic_partition& source, offset wanted) {
  pending_.try_emplace(source, query{++last_id_, std::nullopt, wanted, {}});
}

void locator::cancel(const topic_partition& source) {
  if (pending_.erase(source) > 0 && running_)
    *running_ = true;
}

instant locator::step() {
  if (running_ || pending_.empty())
    return never;
  if (context_->now < retry_at_)
    return retry_at_;
  running_ = std::make_shared<std::atomic<bool>>(false);
  context_->lookups->run(job{*context_, pending_, running_},
                         [this, asked = pending_](const answers& result) { finish(asked, result); });
  return never;
}

void locator::finish(const query_map& asked, const answers& result) {
  running_.reset();
  if (result.fatal)
    context_->give_up(*result.fatal);
  std::set<std::string> new_problems;
  bool must_retry = false;
  for (const auto& [source, answer] : result.each) {
    const auto pending = pending_.find(source);
    if (pending == pending_.end() || pending->second.id != asked.at(source).id)
      continue;
    if (answer) {
      pending_.erase(pending);
      on_found_(source, *answer);
    } else if (answer.error().code != errc::stopped && !result.fatal) {
      must_retry = true;
      if (std::exchange(pending->second.problem, answer.error().message) != answer.error().message)
        new_problems.insert(answer.error().message);
    }
  }
  for (const auto& problem : new_problems)
    context_->log.warn("waiting to read: " + problem);
  backoff_ = must_retry ? std::clamp(backoff_ * 2, milliseconds{50}, milliseconds{1000}) : milliseconds{};
  retry_at_ = context_->now + backoff_;
}

std::string locator::problem(const topic_partition& source) const {
  const auto found = pending_.find(source);
  return found == pending_.end() ? "" : found->second.problem;
}

} // namespace weir::detail
