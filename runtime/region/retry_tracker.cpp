// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/retry_tracker.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

expected<milliseconds> retry_tracker::note(const fault& problem) {
  constexpr std::int64_t max_doublings = 6;
  if (problem.kind == failure_class::lasting)
    return fail(problem.reason);
  if (problem.kind == failure_class::nobody)
    return std::min(problem.wait, forever);
  if (problem.place)
    last_failed_ = problem.place;
  const bool is_own = problem.kind == failure_class::task && problem.is_exact && problem.place;
  if (is_own && problem.place && !attempts_.contains(*problem.place))
    note_handled({problem.place->source, problem.place->at + -1});
  awaited_ = is_own ? problem.place : std::nullopt;
  if (const auto counted = problem.kind == failure_class::task ? count_task_failure(problem) : expected<void>{};
      !counted)
    return fail(counted.error());
  return std::max(std::min(problem.wait, forever), std::min<milliseconds>(rules_->backoff, std::chrono::days{1}) *
                                                       (1 << std::min(backoffs_++, max_doublings)));
}

/// The failure has passed, so the next one is another, and starts with the shortest backoff. It still counts towards
/// `max_resets`.
void retry_tracker::note_handled(const record_place& last) {
  if (!awaited_ || awaited_->source != last.source || awaited_->at > last.at)
    return;
  awaited_.reset();
  backoffs_ = 0;
}

/// With a dead-letter topic, a record's failure counts against that record alone, and no other failure does.
expected<void> retry_tracker::count_task_failure(const fault& problem) {
  const auto attempts = problem.is_exact && problem.place ? ++attempts_[*problem.place] : 0;
  const bool is_exhausted = attempts > 0 && rules_->max_attempts > 0 && attempts >= rules_->max_attempts;
  if (attempts > 0 && problem.place && rules_->dead_letters_rejected && rules_->max_resets > 0) {
    if (is_exhausted || attempts > rules_->max_resets) {
      mark_exhausted(problem.place->source,
                     {problem.place->at, failure_cause::failed, problem.reason.message, attempts});
      resets_ = backoffs_ = 0;
    }
    return {};
  }
  if (++resets_ <= rules_->max_resets && !is_exhausted)
    return {};
  return fail(attempts > 0 ? errc::record_failed : problem.reason.code,
              fmt::format("{} (after {} reset(s))", problem.reason.message, resets_ - 1));
}

void retry_tracker::mark_exhausted(const topic_partition& source, const record_failure& cause) {
  exhausted_.try_emplace({source, cause.at}, cause);
}

void retry_tracker::note_written(const topic_partition& source, const record_failure& cause) {
  mark_exhausted(source, cause);
  written_.insert({source, cause.at});
}

void retry_tracker::note_checkpoint(const offset_map& offsets) {
  const auto is_passed = [&offsets](const record_place& place) {
    const auto found = offsets.find(place.source);
    return found == offsets.end() || found->second > place.at;
  };
  std::erase_if(attempts_, [&](const auto& entry) { return is_passed(entry.first); });
  std::erase_if(exhausted_, [&](const auto& entry) { return is_passed(entry.first); });
  std::erase_if(written_, is_passed);
  if (last_failed_ && !is_passed(*last_failed_))
    return;
  last_failed_.reset();
  resets_ = backoffs_ = 0;
}

std::vector<record_failure> retry_tracker::exhausted(const packed_batch& batch) const {
  std::vector<record_failure> found;
  if (exhausted_.empty())
    return found;
  const auto end = exhausted_.upper_bound({batch.source, batch.records->last()});
  for (auto next = exhausted_.lower_bound({batch.source, batch.records->first()}); next != end; ++next)
    found.push_back(next->second);
  return found;
}

} // namespace weir::detail
