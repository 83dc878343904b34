// SPDX-License-Identifier: Apache-2.0
// The part of `assignment` that follows the changes of open partitions' logs.
#include <weir/runtime/consumer/assignment.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <utility>

namespace weir::detail {
namespace {

/// The first offset that has been read, and that the log no longer has as it was read; or else `no_offset`.
offset find_cut(const location& found, offset reached) {
  if (found.kind == query_kind::resume && found.next < found.position)
    return found.next;
  const auto cut = found.log.diverged_at.value_or(no_offset);
  return cut < reached ? cut : no_offset;
}

} // namespace

void assignment::relocate(const topic_partition& source, offset wanted) {
  if (context_->records->suspend(source))
    offset_resolver_.find_resume_offset(source, context_->records->find(source)->position(), wanted);
}

void assignment::note_topics(const kafka::topic_map& topics) {
  offset_resolver_.note_topics(topics);
  committer_.verify();
  check_logs();
  context_->policy->note_topics(topics);
}

std::uint64_t assignment::check_new_records() {
  if (std::ranges::any_of(owned_, [this](const auto& entry) {
        const auto* records = context_->records->find(entry.first);
        return records && records->position() != entry.second.checked_to;
      }))
    check_logs();
  return offset_resolver_.checks_so_far();
}

void assignment::check_logs() {
  for (auto& [source, held] : owned_) {
    if (const auto* records = context_->records->find(source)) {
      held.checked_to = records->position();
      offset_resolver_.check(source, held.checked_to, query_kind::check);
    }
  }
}

void assignment::follow_log(const topic_partition& source, const location& found) {
  if (found.is_new_log) {
    context_->policy->handle_replaced_topic(source);
    return;
  }
  if (!context_->records->find(source))
    return;
  const auto status = context_->records->describe(source);
  const bool is_resume = found.kind == query_kind::resume;
  // During a replay, `done` may be the greater.
  const auto cut = find_cut(found, std::max(context_->records->reached(source), status.done));
  if (cut != no_offset) {
    context_->policy->note_truncated_log(source, found.log.identity);
    context_->plan->lower_end(source, found.log.end);
    // Records that were fetched since the search began may lie past the end that it found.
    context_->policy->handle_truncation(
        source, cut, status.position > found.position ? std::max(status.position, found.log.end) : found.log.end);
    return;
  }
  // A broker that has fallen behind also shows a log as shorter, so the old mark stays until new records contradict it.
  if (is_resume || !found.log.is_shorter)
    context_->plan->history().note_log(source, found.log.identity);
  if (!is_resume)
    return;
  context_->policy->confirm_position(source);
  if (found.next > found.wanted) {
    context_->counters.skipped += static_cast<std::uint64_t>(found.next - found.wanted);
    context_->log.warn(fmt::format("skipped offsets {} to {} of {}: Kafka deleted offset {} before it was read",
                                   found.wanted.value, found.next.value - 1, to_string(source), found.wanted.value));
  }
  context_->records->skip_to(source, found.next);
}

} // namespace weir::detail
