// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/offset_resolver.hpp>

#include <weir/runtime/consumer/offset_policy.hpp>

#include <algorithm>
#include <set>

namespace weir::detail {

offset_resolver::offset_resolver(poller_context& context, std::function<void(const location_map&)> on_found)
    : context_{&context}, on_found_{std::move(on_found)} {}

void offset_resolver::find_start(const topic_partition& source, std::optional<offset> supplied) {
  cancel(source);
  pending_[source] = {{.supplied = supplied}};
  retry_at_ = {};
}

void offset_resolver::find_resume_offset(const topic_partition& source, offset position, offset wanted) {
  checks_.erase(source);
  checks_under_way_.erase(source);
  pending_.try_emplace(source, pending_query{{query_kind::resume, position, wanted}});
}

void offset_resolver::check(const topic_partition& source, offset position, query_kind kind) {
  if (pending_.contains(source)) // That query looks at the log and the commit too.
    return;
  auto& query = checks_[source];
  query.kind = std::max(query.kind, kind);
  query.position = position;
}

std::uint64_t offset_resolver::checks_so_far() const {
  if (!checks_.empty())
    return searches_ + 1;
  return checks_under_way_.empty() ? 0 : searches_;
}

bool offset_resolver::has_checked(std::uint64_t checks) const {
  return running_ ? searches_ > checks : searches_ >= checks || checks_.empty();
}

void offset_resolver::cancel(const topic_partition& source) {
  checks_.erase(source);
  checks_under_way_.erase(source);
  if (const auto dropped = pending_.extract(source); dropped && dropped.mapped().is_under_way)
    running_->withdraw();
}

instant offset_resolver::step() {
  if (running_)
    return never;
  query_map asked;
  if (context_->now >= retry_at_) {
    for (auto& [source, next] : pending_) {
      next.is_under_way = true;
      asked.emplace_hint(asked.end(), source, next.query);
    }
  }
  if (asked.empty() && checks_.empty())
    return pending_.empty() ? never : retry_at_;
  ++searches_;
  running_ = std::make_shared<commit_permit>();
  checks_under_way_ = std::exchange(checks_, {});
  context_->lookups->run(
      [search = context_->policy->make_search(running_), asked, checks = checks_under_way_, topics = topics_] {
        return std::pair{search->locate(asked), search->check(checks, topics)};
      },
      [this](const std::pair<search_result, search_result>& results) { finish(results.first, results.second); });
  return never;
}

void offset_resolver::finish(const search_result& located, const search_result& checked) {
  running_.reset();
  location_map found;
  for (const auto& [source, next] : checked.found)
    if (checks_under_way_.contains(source))
      found.emplace(source, next);
  checks_under_way_.clear();
  for (const auto& [source, next] : located.found) {
    if (const auto asked = pending_.find(source); asked != pending_.end() && asked->second.is_under_way) {
      pending_.erase(asked);
      found.emplace(source, next);
    }
  }
  if (located.fatal)
    context_->fail_poller(*located.fatal, located.fatal->code == errc::denied);
  else
    note_failures(located);
  for (auto& [source, next] : pending_)
    next.is_under_way = false;
  on_found_(found);
}

void offset_resolver::note_failures(const search_result& located) {
  std::set<std::string> new_problems;
  bool must_retry = false;
  for (const auto& [source, reason] : located.failures) {
    const auto asked = pending_.find(source);
    if (asked == pending_.end() || !asked->second.is_under_way || reason.code == errc::stopped)
      continue;
    must_retry = true;
    if (const auto attempt = located.attempts.find(source); attempt != located.attempts.end())
      asked->second.query.attempt = attempt->second;
    if (std::exchange(asked->second.problem, reason.message) != reason.message)
      new_problems.insert(reason.message);
  }
  for (const auto& problem : new_problems)
    context_->log.warn("waiting to read: " + problem);
  if (must_retry) {
    backoff_ = std::clamp(backoff_ * 2, milliseconds{50}, milliseconds{1000});
    retry_at_ = context_->now + backoff_;
  } else if (pending_.empty()) {
    backoff_ = {};
  }
}

std::string offset_resolver::problem(const topic_partition& source) const {
  const auto found = pending_.find(source);
  return found == pending_.end() ? "" : found->second.problem;
}

} // namespace weir::detail
