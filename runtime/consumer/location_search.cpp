// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/location_search.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::detail {

namespace {

bool is_missing_partition(const error& obstacle) {
  return obstacle.code == errc::unknown_topic || obstacle.code == errc::unknown_partition;
}

/// Those of the partitions whose starts Kafka does not have yet.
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

search_result location_search::check(const query_map& asked,
                                     const std::shared_ptr<const kafka::topic_map>& topics) const {
  if (!topics)
    return locate(asked);
  past_map pasts;
  query_map doubtful;
  for (const auto& [source, query] : asked) {
    if (auto past = plan_->history().of(source); query.kind != query_kind::check ||
                                                 kafka::find_obstacle(*topics, source) ||
                                                 (!options_->has_group && needs_sample(past)))
      doubtful.emplace(source, query);
    else
      pasts.emplace(source, std::move(past));
  }
  const auto logs = inspect_logs(cluster_, *topics, pasts);
  location_map unchanged;
  for (const auto& [source, past] : pasts) {
    if (logs && !logs->at(source).diverged_at && !logs->at(source).lacks_sample &&
        !has_other_id(past, logs->at(source)).value_or(false))
      unchanged[source] = {.kind = query_kind::check, .log = logs->at(source)};
    else if (logs || logs.error().code != errc::unreachable) // A leader may have changed since `topics`.
      doubtful.emplace(source, asked.at(source));
  }
  auto result = locate(doubtful);
  result.found.merge(unchanged);
  return result;
}

search_result location_search::locate(const query_map& asked) const {
  search_result result;
  if (asked.empty())
    return result;
  facts known;
  if (const auto looked = look_up(asked, known, result); !looked) {
    for (const auto& [source, query] : asked)
      result.failures.try_emplace(source, looked.error());
    if (kafka::is_group_denial(looked.error()))
      result.fatal = looked.error();
    return result;
  }
  for (const auto& [source, past] : known.pasts) {
    auto found = judge(source, asked.at(source), known);
    if (found)
      result.found.emplace(source, std::move(*found));
    else if (found.error().code == errc::offset_out_of_range)
      return {.found = {}, .failures = {}, .attempts = {}, .fatal = found.error()};
    else
      result.failures.emplace(source, found.error());
  }
  if (options_->has_group && !options_->region) // A region commits only what it has stored.
    commit_starts(result);
  return result;
}

/// It also answers for the partitions that cannot be read.
expected<void> location_search::look_up(const query_map& asked, facts& known, search_result& result) const {
  auto topics = cluster_.topics({.topics = kafka::topics_of(asked)});
  if (!topics)
    return fail(topics.error());
  known.topics = std::move(*topics);
  partition_list readable;
  partition_list missing; // Open ones, which have had a commit.
  for (const auto& [source, query] : asked) {
    auto past = plan_->history().of(source);
    if (const auto obstacle = kafka::find_obstacle(known.topics, source)) {
      result.failures.emplace(source, *obstacle);
      if (query.kind != query_kind::start && past.commit && options_->has_group && is_missing_partition(*obstacle))
        missing.push_back(source);
    } else {
      readable.push_back(source);
      known.pasts.emplace(source, std::move(past));
    }
  }
  // The commits come after the logs. Otherwise an old topic's commit could be taken for one of its successor.
  return inspect_logs(cluster_, known.topics, known.pasts)
      .and_then([&](log_states logs) {
        known.logs = std::move(logs);
        return cluster_.bounds(readable, {});
      })
      .and_then([&](log_bounds bounds) -> expected<commit_map> {
        known.beginnings = std::move(bounds.beginnings);
        readable.insert(readable.end(), missing.begin(), missing.end());
        if (!options_->has_group)
          return plan_->history().commits(readable);
        return cluster_.committed(readable);
      })
      .map([&](commit_map commits) {
        known.commits = std::move(commits);
        for (const auto& source : missing)
          if (!known.commits.contains(source) && result.failures.erase(source) > 0)
            result.found[source] = {.kind = asked.at(source).kind, .is_new_log = true};
      });
}

expected<location> location_search::judge(const topic_partition& source, const location_query& query,
                                          const facts& known) const {
  const auto& past = known.pasts.at(source);
  const auto stored = known.commits.find(source);
  const bool has_commit = stored != known.commits.end();
  location found{.kind = query.kind,
                 .position = query.position,
                 .wanted = query.wanted,
                 .stored = has_commit ? stored->second : stored_commit{no_offset, {}},
                 .log = known.logs.at(source),
                 .beginning = known.beginnings.at(source),
                 .partition_count = static_cast<std::int32_t>(known.topics.at(source.topic).partitions.size())};
  if (query.attempt && query.attempt->choice.start == found.stored &&
      query.attempt->log.identity.topic_id == found.log.identity.topic_id)
    return *query.attempt;
  if (query.kind == query_kind::start && options_->region) // The region compares the log with its checkpoints.
    return find_start(source, query, past, std::move(found));
  const auto position = query.kind == query_kind::start && past.commit ? past.commit->position : query.position;
  const auto is_replaced =
      is_topic_replaced(cluster_, *options_, source, past, found.log, {position, found.beginning, has_commit});
  if (!is_replaced)
    return fail(is_replaced.error());
  found.is_new_log = *is_replaced;
  found.has_expired = past.commit && !has_commit && !found.is_new_log;
  if (query.kind == query_kind::start)
    return find_start(source, query, past, std::move(found)).map(with_topic_id);
  if (query.kind != query_kind::way_on || found.is_new_log)
    return found;
  return find_way_on(source, found).map([&](offset next) {
    found.next = next;
    return found;
  });
}

expected<location> location_search::find_start(const topic_partition& source, const location_query& query,
                                               const partition_past& past, location found) const {
  auto stored = found.stored.position == no_offset ? std::nullopt : std::optional{found.stored};
  if (options_->region) {
    found.choice = plan_->choose(source, stored, query.supplied, found.beginning).value_or(start_choice{});
    return found;
  }
  // Whoever else has committed since this consumer did has seen the log later.
  const bool is_latest = !stored || past.has_made(*stored) || is_for_former_topic(*stored, past, found.log);
  found.is_new_log = found.is_new_log && is_latest;
  if (found.is_new_log) {
    found.choice = plan_->choose_in_new_log(source, found.beginning);
    return found;
  }
  if (found.has_expired)
    stored = past.commit;
  auto choice = plan_->choose(source, stored, query.supplied, found.beginning);
  if (!choice)
    return fail(choice.error());
  found.choice = std::move(*choice);
  if (const auto cut = found.log.diverged_at;
      cut && is_latest && found.choice.reason == start_reason::commit && *cut < found.choice.start.position)
    found.cut_from = std::exchange(found.choice.start.position,
                                   options_->guarantee == guarantee::at_most_once // It may have sent new records.
                                       ? std::min(found.choice.start.position, found.log.end)
                                       : *cut);
  return found;
}

expected<offset> location_search::find_way_on(const topic_partition& source, const location& found) const {
  const auto wanted = std::min(found.wanted, found.log.diverged_at.value_or(found.wanted));
  const auto end = found.log.end;
  if (wanted >= found.beginning && wanted <= end)
    return wanted;
  if (options_->region && wanted > end)
    return end;
  if (options_->region)
    return fail(errc::offset_out_of_range,
                fmt::format("the region needs offset {1} of {0}, but its log runs from {2} to {3}; to go on with the "
                            "state as it is, run weir checkpoints rewind --partition '{0}' --offset {2}; the deleted "
                            "records are then never counted",
                            to_string(source), wanted.value, found.beginning.value, end.value));
  if (options_->reset != offset_reset::by_duration)
    return choose_after_reset(options_->reset, source, wanted, found.beginning, end);
  return cluster_.first_at({source}, reset_time(*options_, cluster_.now())).map([&](const offset_map& firsts) {
    return firsts.at(source) == no_offset ? end : firsts.at(source);
  });
}

void location_search::commit_starts(search_result& result) const {
  const auto starts = uncommitted_starts(result.found);
  const auto refusals = kafka::try_by_topic(kafka::topics_of(starts), [&](const std::set<std::string>& topics) {
    expected<void> outcome = fail(errc::stopped, "");
    permit_->use([&] { outcome = cluster_.commit(kafka::of_topics(starts, topics)); });
    return outcome;
  });
  for (const auto& [source, start] : starts) {
    if (const auto refusal = refusals.find(source.topic); refusal != refusals.end()) {
      result.attempts.insert(result.found.extract(source));
      result.failures.emplace(source, refusal->second);
    }
  }
  for (const auto& [topic, reason] : refusals)
    if (!result.fatal && is_hopeless(refusals, reason))
      result.fatal = reason;
}

/// A denied topic waits for its right, as long as there is another to read.
bool location_search::is_hopeless(const std::map<std::string, error>& refusals, const error& reason) const {
  if (kafka::is_group_denial(reason))
    return true;
  if (reason.code == errc::denied)
    return !options_->control_input && options_->reads.patterns.empty() &&
           std::ranges::all_of(options_->reads.named_topics(), [&](const std::string& topic) {
             return refusals.contains(topic) && refusals.at(topic).code == errc::denied;
           });
  // A member that the group has dropped will hear of it, and join again. Nothing cures the same refusal for others.
  return reason.code != errc::commit_failed && reason.code != errc::stopped && !options_->joins_group();
}

} // namespace weir::detail
