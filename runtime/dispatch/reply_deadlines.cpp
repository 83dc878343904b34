// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/dispatch/reply_deadlines.hpp>

#include <algorithm>

namespace weir::detail {

failure_cause narrow_cause(failure_cause cause, const batch_progress& progress) {
  if (cause != failure_cause::failed && cause != failure_cause::lost)
    return cause;
  if (!progress.is_begun())
    return failure_cause::unread;
  return progress.is_unfinished() ? failure_cause::failed : cause;
}

void reply_deadlines::add(request_id sent, std::shared_ptr<batch_progress> progress, instant now) {
  open_.emplace_hint(open_.end(), sent, entry{std::move(progress), now});
}

std::shared_ptr<batch_progress> reply_deadlines::remove(request_id sent, instant now) {
  auto removed = std::move(open_.extract(sent).mapped());
  if (const auto next = open_.upper_bound(sent); next != open_.end() && !removed.has_expired)
    next->second.since = now; // `check` passes the new time on to the later batches.
  return std::move(removed.progress);
}

std::vector<reply_deadlines::late_batch> reply_deadlines::check(instant now, milliseconds timeout) {
  std::vector<late_batch> late;
  // This search precedes `take_movement`, so that a handler that returns in between counts as held or as moving.
  const auto first_held = std::ranges::find_if(open_, [](const auto& next) { return next.second.progress->is_held(); });
  instant latest{};
  bool follows_expired = false;
  for (auto& [sent, next] : open_) {
    const auto& progress = *next.progress;
    const bool is_kept =
        progress.is_held() || (progress.is_watched() && !progress.is_begun() && next.progress.use_count() > 1);
    next.since = latest = next.progress->take_movement() ? now : std::max(latest, next.since);
    next.is_excused = next.is_excused || follows_expired;
    if (now < deadline_after(next.since, timeout)) {
      next.last_in_mailbox.reset();
      continue;
    }
    const auto last_queued = next.last_in_mailbox.value_or(open_.rbegin()->first);
    next.last_in_mailbox = last_queued;
    if (first_held != open_.end() && first_held->first <= last_queued)
      next.spared_until = deadline_after(now, timeout / 4);
    if (is_kept) {
      late.push_back({sent, std::nullopt});
    } else if (now >= next.spared_until) {
      next.has_expired = true;
      follows_expired = follows_expired || (!next.is_excused && progress.is_begun());
      late.push_back({sent, next.is_excused ? failure_cause::unread : failure_cause::failed});
    }
  }
  return late;
}

} // namespace weir::detail
