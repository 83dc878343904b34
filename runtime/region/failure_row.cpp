// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/failure_row.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

expected<milliseconds> failure_row::note(const fault& problem) {
  constexpr std::int64_t most_doublings = 6;
  if (problem.culprit == blame::lasting)
    return fail(problem.reason);
  if (problem.culprit == blame::nobody)
    return milliseconds{};
  if (problem.place)
    suspect_ = problem.place;
  if (problem.culprit == blame::member) {
    const bool is_over = ++resets_ > rules_->max_resets;
    const auto attempts = problem.is_exact && problem.place ? ++attempts_[*problem.place] : 0;
    const bool is_spent = attempts > 0 && (is_over || (rules_->max_attempts > 0 && attempts >= rules_->max_attempts));
    if (is_spent && problem.place && rules_->buries_rejected && (attempts > 1 || !is_over)) {
      condemned_[*problem.place] = {problem.place->at, halt_cause::failed, problem.reason.message, attempts};
      resets_ = waits_ = 0;
    } else if (is_over || is_spent) {
      return fail(is_spent ? errc::record_failed : problem.reason.code,
                  fmt::format("{} (after {} reset(s))", problem.reason.message, resets_ - 1));
    }
  }
  return std::min<milliseconds>(rules_->backoff, std::chrono::days{1}) * (1 << std::min(waits_++, most_doublings));
}

void failure_row::note_checkpoint(const offset_map& offsets) {
  const auto is_passed = [&offsets](const record_place& place) {
    const auto found = offsets.find(place.source);
    return found == offsets.end() || found->second > place.at;
  };
  std::erase_if(attempts_, [&](const auto& entry) { return is_passed(entry.first); });
  std::erase_if(condemned_, [&](const auto& entry) { return is_passed(entry.first); });
  if (suspect_ && !is_passed(*suspect_))
    return;
  suspect_.reset();
  resets_ = waits_ = 0;
}

std::vector<halt> failure_row::condemned(const packed_batch& batch) const {
  std::vector<halt> found;
  if (condemned_.empty())
    return found;
  const auto end = condemned_.upper_bound({batch.source, batch.records->last()});
  for (auto next = condemned_.lower_bound({batch.source, batch.records->first()}); next != end; ++next)
    found.push_back(next->second);
  return found;
}

} // namespace weir::detail
