// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/group_search.hpp>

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
  return choose_start(source, query, past, std::move(found)).map(with_topic_id);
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
      cut && is_latest && found.choice.reason == start_reason::commit && *cut < found.choice.start.position)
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
    return !options().control_input && options().reads.patterns.empty() &&
           std::ranges::all_of(options().reads.named_topics(), [&](const std::string& topic) {
             return refusals.contains(topic) && refusals.at(topic).code == errc::denied;
           });
  // A member that the group has dropped will hear of it, and join again. Nothing cures the same refusal for others.
  return reason.code != errc::commit_failed && reason.code != errc::stopped && !options().joins_group();
}

} // namespace weir::detail
