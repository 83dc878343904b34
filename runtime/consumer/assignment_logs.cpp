// SPDX-License-Identifier: Apache-2.0
// The part of `assignment` that follows the changes of open partitions' logs.
#include <weir/runtime/consumer/assignment.hpp>

#include <weir/runtime/consumer/region_link.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <utility>

namespace weir::detail {
namespace {

/// The first offset that has been read, and that the log no longer has as it was read; or else `no_offset`.
offset find_cut(const location& found, const partition_status& status) {
  if (found.kind == query_kind::way_on && found.next < found.position)
    return found.next;
  const auto cut = found.log.diverged_at.value_or(no_offset);
  return cut < std::max(status.position, status.done) ? cut : no_offset; // During a replay, `done` is the greater.
}

} // namespace

void assignment::relocate(const topic_partition& source, offset wanted) {
  if (context_->records->suspend(source))
    offset_resolver_.find_way_on(source, context_->records->find(source)->position(), wanted);
}

void assignment::note_topics(const kafka::topic_map& topics) {
  offset_resolver_.note_topics(topics);
  committer_.verify();
  check_logs();
  if (!context_->region)
    return;
  source_events::partition_counts seen;
  for (const auto& [name, layout] : topics)
    if (!layout.problem)
      seen.counts[name] = static_cast<std::int32_t>(layout.partitions.size());
  context_->region->tell(std::move(seen));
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

void assignment::go_on(const topic_partition& source, const location& found) {
  if (found.is_new_log) {
    note_replaced_topic(source);
    return;
  }
  if (!context_->records->find(source))
    return;
  const auto status = context_->records->describe(source);
  const bool is_way_on = found.kind == query_kind::way_on;
  const auto cut = find_cut(found, status);
  // A region must keep the mark that shows the change until its store has the refusal. A broker that has fallen behind
  // also shows a log as shorter, so only new records prove that.
  if (cut != no_offset ? context_->region == nullptr : is_way_on || !found.log.is_shorter)
    context_->plan->history().note_log(source, found.log.identity);
  if (cut != no_offset) {
    context_->plan->lower_end(source, found.log.end);
    // Records that have come since the question may lie past the end that the answer gives.
    note_truncation(source, cut,
                    status.position > found.position ? std::max(status.position, found.log.end) : found.log.end);
    return;
  }
  if (!is_way_on)
    return;
  owned_.at(source).is_compared = true;
  if (found.next > found.wanted) {
    context_->counters.skipped += static_cast<std::uint64_t>(found.next - found.wanted);
    context_->log.warn(fmt::format("skipped offsets {} to {} of {}: Kafka deleted offset {} before it was read",
                                   found.wanted.value, found.next.value - 1, to_string(source), found.wanted.value));
  }
  context_->records->skip_to(source, found.next);
}

void assignment::note_replaced_topic(const topic_partition& source) {
  if (context_->region) {
    ++context_->counters.replaced_logs;
    stop_reading(source);
    auto reason = "the topic " + source.topic + " was deleted or replaced";
    if (context_->plan->history().of(source).log.topic_id.empty())
      reason += " (without topic ids, a compacted or truncated log whose commit has expired looks the same, and then "
                "each partition is to be rewound to its own last offset instead)";
    context_->region->tell(source_events::log_changed{source, std::move(reason)});
    return;
  }
  close(source);
  context_->plan->history().note_replaced(source);
  auto& held = owned_.at(source);
  if (held.is_leaving)
    return;
  // The search for the start commits it. If the partition were revoked then, no later owner would see the change.
  if (!std::exchange(held.is_replaced, true))
    report_replacement(source);
  offset_resolver_.find_start(source, std::nullopt);
}

void assignment::report_replacement(const topic_partition& source) {
  ++context_->counters.replaced_logs;
  context_->log.warn("the topic of " + to_string(source) +
                     " was deleted and created again; the old offsets are void, and it is read from its beginning");
  notify(assignment_change::deleted, {source});
}

void assignment::note_truncation(const topic_partition& source, offset intact_to, offset refilled_to) {
  const auto* records = context_->records->find(source);
  if (!records)
    return;
  const auto status = context_->records->describe(source);
  const auto reached = std::max(status.position, status.done);
  if (context_->region) {
    ++context_->counters.replaced_logs;
    stop_reading(source);
    context_->region->tell(
        source_events::log_changed{source,
                                   fmt::format("the log of {} was truncated at offset {}, after the region "
                                               "had read it up to {}",
                                               to_string(source), intact_to.value, reached.value),
                                   intact_to});
    return;
  }
  // The records before the cut that are not done yet must come again, unless they may come only once.
  const auto needed = std::min(intact_to, status.done);
  auto next = needed;
  if (context_->options->guarantee == guarantee::at_most_once) {
    const auto sent_to = std::max(records->first_unsent(), status.done);
    next = std::min(sent_to, std::max(intact_to, refilled_to));
  }
  reopen(source, next);
  // The last commit may have the offset that the new records need, but it does not cover them.
  committer_.insist(source);
  report_truncation(source, reached, needed, next);
}

void assignment::report_truncation(const topic_partition& source, offset reached, offset needed, offset next) {
  ++context_->counters.replaced_logs;
  if (next > needed) {
    context_->counters.skipped += static_cast<std::uint64_t>(next - needed);
    context_->log.warn(fmt::format("skipped offsets {} to {} of {}: its log was truncated, and at-most-once delivery "
                                   "cannot tell which of those records it has delivered",
                                   needed.value, next.value - 1, to_string(source)));
  }
  const auto loss = fmt::format("the log of {} was truncated, and no longer reaches offset {} as it was read",
                                to_string(source), reached.value);
  if (context_->options->reset != offset_reset::refuse) {
    context_->log.warn(fmt::format("{}; going on from {}", loss, next.value));
    return;
  }
  context_->records->drain(source);
  context_->give_up({errc::offset_out_of_range,
                     fmt::format("{}, and auto.offset.reset is none; its records from offset {} on are other ones, and "
                                 "the commit goes back there, so that starting again skips none",
                                 loss, next.value)},
                    true);
}

} // namespace weir::detail
