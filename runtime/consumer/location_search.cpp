// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/location_search.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

bool is_missing_partition(const error& obstacle) {
  return obstacle.code == errc::unknown_topic || obstacle.code == errc::unknown_partition;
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
    auto found = evaluate(source, asked.at(source), known);
    if (found)
      result.found.emplace(source, std::move(*found));
    else if (found.error().code == errc::offset_out_of_range)
      return {.found = {}, .failures = {}, .attempts = {}, .fatal = found.error()};
    else
      result.failures.emplace(source, found.error());
  }
  commit_starts(result);
  return result;
}

/// Fills `known`, and puts the outcomes of the partitions that cannot be read into `result`.
expected<void> location_search::look_up(const query_map& asked, facts& known, search_result& result) const {
  auto topics = cluster_.topics({.topics = kafka::topics_of(asked)});
  if (!topics)
    return fail(topics.error());
  known.topics = std::move(*topics);
  partition_list readable;
  partition_list missing; // Open partitions that have had a commit, and no longer exist.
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
  // The commits are read after the logs. Otherwise an old topic's commit could be taken for one of its successor.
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

expected<location> location_search::evaluate(const topic_partition& source, const location_query& query,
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
  if (query.kind == query_kind::start)
    return find_start(source, query, past, std::move(found), has_commit);
  if (const auto compared = compare_log(source, past, query.position, has_commit, found); !compared)
    return fail(compared.error());
  if (query.kind != query_kind::resume || found.is_new_log)
    return found;
  return find_resume_offset(source, found).map([&](offset next) {
    found.next = next;
    return found;
  });
}

expected<void> location_search::compare_log(const topic_partition& source, const partition_past& past, offset position,
                                            bool has_commit, location& found) const {
  return is_topic_replaced(cluster_, *options_, source, past, found.log, {position, found.beginning, has_commit})
      .map([&](bool is_replaced) {
        found.is_new_log = is_replaced;
        found.has_expired = past.commit && !has_commit && !is_replaced;
      });
}

expected<offset> location_search::find_resume_offset(const topic_partition& source, const location& found) const {
  const auto wanted = std::min(found.wanted, found.log.diverged_at.value_or(found.wanted));
  if (wanted >= found.beginning && wanted <= found.log.end)
    return wanted;
  return reset_offset(source, wanted, found);
}

} // namespace weir::detail
