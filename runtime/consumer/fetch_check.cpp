// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/fetch_check.hpp>

#include <spdlog/fmt/fmt.h>

#include <span>

namespace weir::detail {

namespace {

offset first_offset_from(const record_block& records, offset min) {
  for (auto rest = records.bytes(); !rest.empty();)
    if (const auto next = record_block::read(rest).offset; next >= min)
      return next;
  return min;
}

void keep_records_below(kafka::fetched& next, offset end) {
  next.records = next.records.slice(next.records.first(), end);
  next.next = next.records.empty() ? no_offset : next.records.last() + 1;
}

/// A batch whose offset has been raised follows a gap. So the records after the last gap are in doubt.
void drop_after_last_gap(std::span<kafka::fetched> earlier, const topic_partition& source, offset due) {
  std::optional<offset> gap;
  for (const auto& next : earlier) {
    for (auto rest = next.source == source ? next.records.bytes() : std::string_view{}; !rest.empty();) {
      const auto at = record_block::read(rest).offset;
      gap = at > due ? at : gap;
      due = at + 1;
    }
  }
  for (auto& next : earlier)
    if (gap && next.source == source && !next.records.empty() && next.records.last() >= *gap)
      keep_records_below(next, *gap);
}

} // namespace

void fetch_check::drop_doubtful(std::vector<kafka::fetched>& taken) const {
  std::set<topic_partition> handled;
  for (std::size_t index = 0; index < taken.size(); ++index) {
    const auto& source = taken[index].source;
    if (taken[index].outcome != kafka::fetch_outcome::out_of_order || !handled.insert(source).second)
      continue;
    if (const auto* records = context_->records->find(source))
      drop_after_last_gap(std::span{taken}.first(index), source, records->position());
  }
}

void fetch_check::accept(kafka::fetched next, const kafka::fetcher& client) {
  auto& into = *context_->records;
  if (!into.find(next.source))
    return;
  auto& end = logs_[next.source].end;
  if (next.outcome == kafka::fetch_outcome::end) {
    into.note_end(next.source, next.next);
    end = std::max(end, next.next);
  }
  if (next.next > end)
    end = std::max({end, next.log_end, client.known_end(next.source)});
  if (next.next <= end) {
    admit(std::move(next));
    return;
  }
  const auto doubted = first_offset_from(next.records, end);
  keep_records_below(next, end);
  const auto source = next.source;
  if (!next.records.empty())
    admit(std::move(next));
  look_up_end(source, doubted);
}

void fetch_check::admit(kafka::fetched next) {
  context_->plan->history().note_records(next.source, next.records);
  context_->records->accept(next.source, std::move(next.records), next.next, context_->now);
}

void fetch_check::note_out_of_range(const kafka::fetched& report) {
  const auto* records = context_->records->find(report.source);
  if (!records)
    return;
  // librdkafka skips control records and aborted records in silence, and their offsets may be damaged too.
  if (report.next > records->position())
    look_up_end(report.source, {report.next.value - 1});
  else
    partitions_->relocate(report.source, report.next < offset{0} ? records->position() : report.next);
}

/// Asks Kafka for the end of the log, because a failed fetch may have cleared the end that the client knew.
void fetch_check::look_up_end(const topic_partition& source, offset doubted) {
  auto state = logs_[source];
  if (!context_->records->suspend(source))
    return;
  state.lookup = ++lookups_;
  logs_[source] = state;
  context_->lookups->run([cluster = context_->cluster, source] { return cluster.ends({source}); },
                         [this, source, doubted, id = state.lookup](const expected<offset_map>& ends) {
                           if (const auto found = logs_.find(source);
                               found != logs_.end() && found->second.lookup == id)
                             compare_with_end(source, doubted, ends ? ends->at(source) : no_offset);
                         });
}

/// An offset past the end may only mean that the log was truncated since the fetch. So the partition is fetched again,
/// and counts as damaged if the same offset comes twice.
void fetch_check::compare_with_end(const topic_partition& source, offset doubted, offset end) {
  const auto before = logs_.extract(source).mapped();
  const auto* records = context_->records->find(source);
  if (!records)
    return;
  const bool is_past_end = end != no_offset && doubted >= end;
  if (is_past_end && doubted == before.past_end) {
    keep_damage(*records,
                fmt::format("a record batch claims offset {}, but the log ends at {}", doubted.value, end.value), true);
    return;
  }
  context_->records->skip_to(source, records->position());
  logs_[source] = {end, is_past_end ? doubted : before.past_end};
}

void fetch_check::note_truncation(const kafka::fetched& report) {
  const auto& source = report.source;
  const auto intact_to = report.next;
  const auto* records = context_->records->find(source);
  if (!records)
    return;
  if (intact_to >= context_->records->reached(source)) // Nothing that is lost had been read.
    partitions_->relocate(source, records->position());
  else
    context_->policy->handle_truncation(source, intact_to, no_offset);
}

void fetch_check::note_damage(const topic_partition& source, const std::string& problem, bool lasts) {
  if (const auto* records = context_->records->find(source); records && context_->records->suspend(source))
    keep_damage(*records, problem, lasts);
}

void fetch_check::keep_damage(const partition_queue& records, const std::string& problem, bool lasts) {
  const auto name = to_string(records.source());
  const auto skip = context_->policy->advise_skip(records.source());
  const auto message =
      fmt::format("cannot read {} at offset {}: {}; if the data is damaged, restore the partition from a sound "
                  "replica, or {} past the damage, which loses the damaged records",
                  name, records.position().value, problem, skip);
  damaged_[records.source()] = {records.position(), message, lasts};
}

bool fetch_check::is_held_at(const topic_partition& source, offset position) const {
  return partitions_->holds(source) && context_->records->find(source)->position() == position;
}

void fetch_check::step() {
  std::erase_if(damaged_, [this](const auto& entry) { return !is_held_at(entry.first, entry.second.at); });
  for (const auto& [source, found] : damaged_)
    if (!context_->records->find(source)->has_unsent())
      context_->fail_poller({errc::unreadable_data, found.message}, found.lasts);
}

std::string fetch_check::problem(const topic_partition& source) const {
  const auto found = damaged_.find(source);
  return found == damaged_.end() ? "" : found->second.message;
}

} // namespace weir::detail
