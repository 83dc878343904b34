// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/group_search.hpp>

#include <weir/runtime/offsets/done_metadata.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

/// The starts that Kafka does not have yet.
commit_map uncommitted_starts(const location_map& found) {
  commit_map starts;
  for (const auto& [source, next] : found)
    if (next.kind == query_kind::start && next.choice.start != next.stored)
      starts.emplace(source, next.choice.start);
  return starts;
}

/// Kafka takes a commit by its topic's name, so one that was under way may land in the topic's successor.
bool is_for_former_topic(const stored_commit& stored, const partition_past& past, const log_state& log) {
  const auto marker = parse_marker(stored.metadata);
  return marker && !marker->topic_id.empty() && marker->topic_id != log.identity.topic_id &&
         has_other_id(past, log).value_or(false);
}

location with_topic_id(location found) {
  if (auto marker = parse_marker(found.choice.start.metadata)) {
    marker->topic_id = found.log.identity.topic_id;
    found.choice.start.metadata = to_metadata(*marker);
  }
  return found;
}

} // namespace

expected<location> group_search::find_start(const topic_partition& source, const location_query& query,
                                            const partition_past& past, location found, bool has_commit) const {
  const auto position = past.commit ? past.commit->position : query.position;
  if (const auto compared = compare_log(source, past, position, has_commit, found); !compared)
    return fail(compared.error());
  return choose_start(source, query, past, std::move(found)).map(with_topic_id).and_then([&](location chosen) {
    return add_done_set(source, past, std::move(chosen));
  });
}

/// A done set counts only for a partition that resumes at the set's own commit, under the same start position.
expected<location> group_search::add_done_set(const topic_partition& source, const partition_past& past,
                                              location found) const {
  auto& [start, reason, overruled] = found.choice;
  auto commit = found.has_expired ? past.commit.value_or(found.stored) : found.stored;
  if (reason == start_reason::predecessor && past.tried == start.position)
    commit = {past.tried, past.tried_metadata};
  const auto old_marker = parse_marker(commit.metadata).value_or(start_marker{});
  const auto new_marker = parse_marker(start.metadata).value_or(start_marker{});
  if (reason > start_reason::predecessor || commit.position != start.position || old_marker.start != new_marker.start)
    return found;
  auto done = read_done_set(commit, {options().group_id, source});
  if (!done)
    found.done_problem = done.error().message;
  if (!done || done->empty())
    return found;
  if (!old_marker.topic_id.empty() && !new_marker.topic_id.empty() && old_marker.topic_id != new_marker.topic_id) {
    found.done_problem = "it is for an earlier topic of this name";
    return found;
  }
  return find_doubt(source, *done, found).map([&](std::string doubt) {
    found.done_problem = std::move(doubt);
    if (found.done_problem.empty())
      found.done = std::move(*done);
    if (found.done_problem.empty() && commit == found.stored) // Committing the start would remove the set.
      found.choice.start = found.stored;
    return std::move(found);
  });
}

/// Gives a reason to think that the log no longer has the records that the set stands for, or an empty string.
expected<std::string> group_search::find_doubt(const topic_partition& source, const done_set& done,
                                               const location& found) const {
  constexpr auto truncated = "the log was truncated or replaced since";
  const auto end = done.ranges.limit();
  if (found.log.end < end || found.log.diverged_at.value_or(end) < end)
    return truncated;
  const auto newer = cluster().first_at({source}, timestamp{milliseconds{done.newest + 1}});
  if (!newer) // Some servers cannot look up records by time.
    return newer.error().code == errc::unreachable ? expected<std::string>{fail(newer.error())} : "";
  const auto first = newer->at(source);
  // A newer record before the commit may only have a wrong timestamp, so the record at the commit decides.
  return first == no_offset || first >= end || (first < found.choice.start.position && done.first_record) ? ""
                                                                                                          : truncated;
}

expected<location> group_search::choose_start(const topic_partition& source, const location_query& query,
                                              const partition_past& past, location found) const {
  auto stored = found.stored.position == no_offset ? std::nullopt : std::optional{found.stored};
  // Whoever else has committed since this consumer did has seen the log later.
  const bool is_latest = !stored || past.has_made(*stored) || is_for_former_topic(*stored, past, found.log);
  found.is_new_log = found.is_new_log && is_latest;
  if (found.is_new_log) {
    found.choice = plan().choose_in_new_log(source, found.beginning);
    return found;
  }
  if (found.has_expired)
    stored = past.commit;
  auto choice = plan().choose(source, stored, query.supplied, found.beginning);
  if (!choice)
    return fail(choice.error());
  found.choice = std::move(*choice);
  if (const auto cut = found.log.diverged_at;
      cut && is_latest && found.choice.reason <= start_reason::predecessor && *cut < found.choice.start.position)
    found.cut_from = std::exchange(found.choice.start.position,
                                   options().guarantee == guarantee::at_most_once // New records may have been sent.
                                       ? std::min(found.choice.start.position, found.log.end)
                                       : *cut);
  return found;
}

expected<offset> group_search::reset_offset(const topic_partition& source, offset wanted, const location& found) const {
  const auto end = found.log.end;
  if (options().reset != offset_reset::by_duration)
    return choose_after_reset(options().reset, source, wanted, found.beginning, end);
  return cluster().first_at({source}, reset_time(options(), cluster().now())).map([&](const offset_map& firsts) {
    return firsts.at(source) == no_offset ? end : firsts.at(source);
  });
}

void group_search::commit_starts(search_result& result) const {
  if (!options().has_group)
    return;
  const auto starts = uncommitted_starts(result.found);
  const auto refusals = kafka::try_by_topic(kafka::topics_of(starts), [&](const std::set<std::string>& topics) {
    expected<void> outcome = fail(errc::stopped, "");
    permit_->use([&] { outcome = cluster().commit(kafka::of_topics(starts, topics)); });
    return outcome;
  });
  for (const auto& [source, start] : starts) {
    if (const auto refusal = refusals.find(source.topic); refusal != refusals.end()) {
      result.attempts.insert(result.found.extract(source));
      result.failures.emplace(source, refusal->second);
    }
  }
  for (const auto& [topic, reason] : refusals)
    if (!result.fatal && is_fatal_refusal(refusals, reason))
      result.fatal = reason;
}

/// Whether a refused commit fails the poller. A denied topic waits for its permission, as long as there is another to
/// read.
bool group_search::is_fatal_refusal(const std::map<std::string, error>& refusals, const error& reason) const {
  if (kafka::is_group_denial(reason))
    return true;
  if (reason.code == errc::denied)
    return !options().topics.empty() && options().reads.patterns.empty() &&
           std::ranges::all_of(options().reads.named_topics(), [&](const std::string& topic) {
             return refusals.contains(topic) && refusals.at(topic).code == errc::denied;
           });
  // A member that the group has dropped will hear of it, and join again. Nothing cures the same refusal for others.
  return reason.code != errc::commit_failed && reason.code != errc::stopped && !options().joins_group();
}

} // namespace weir::detail
