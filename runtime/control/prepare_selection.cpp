// SPDX-License-Identifier: Apache-2.0
// Prepares the commands that change what a consumer reads.
#include <weir/config/detail/priority_settings.hpp>
#include <weir/config/detail/region_settings.hpp>
#include <weir/runtime/consumer/cluster_snapshot.hpp>
#include <weir/runtime/control/places.hpp>
#include <weir/runtime/kafka/probe.hpp>

#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

constexpr std::size_t max_pattern_bytes = 16'384;
constexpr std::size_t max_patterns = 100;

expected<void> check_mode(const settings& options, read_mode wanted) {
  if (tasks_of(options))
    return fail(errc::invalid_command, "a region with time takes no command that changes its topics or partitions");
  if (options.region && wanted == read_mode::subscription)
    return fail(
        errc::invalid_command,
        "a region takes no subscription commands; give its topics in the options, or add and remove partitions");
  if (!options.control_input)
    return fail(errc::invalid_command, "the options fix what this consumer reads; to add and remove by command, start "
                                       "it with control input");
  if (options.reads.mode == read_mode::subscription && wanted == read_mode::assignment)
    return fail(errc::invalid_command, "this consumer subscribes to topics, so it cannot be assigned partitions; its "
                                       "options or the first ADD fixed that for good");
  if (options.reads.mode == read_mode::assignment && wanted == read_mode::subscription)
    return fail(errc::invalid_command, "this consumer is assigned partitions, so it cannot subscribe to topics; its "
                                       "options or the first ADD fixed that for good");
  if (wanted == read_mode::assignment && !options.priorities.empty())
    return fail(errc::invalid_command, "this consumer has priorities, so it adds and removes whole topics");
  if (wanted == read_mode::assignment && !options.static_member.empty())
    return fail(errc::invalid_command, "static_member needs group management, so partitions cannot be assigned");
  return {};
}

expected<selection> select_topics(const settings& options, const std::vector<std::string>& topics,
                                  const std::string& pattern) {
  if (const auto fits = check_mode(options, read_mode::subscription); !fits)
    return fail(fits.error());
  if (pattern.empty()) {
    partition_list targets;
    for (const auto& topic : topics)
      targets.push_back({topic, 0});
    return check_targets(targets, false).map([&] {
      return selection{read_mode::subscription, {topics.begin(), topics.end()}};
    });
  }
  if (!topics.empty())
    return fail(errc::invalid_command, "the command has both topics and a pattern; give one of them");
  if (pattern.size() > max_pattern_bytes)
    return fail(errc::invalid_command, fmt::format("the pattern is longer than {} bytes", max_pattern_bytes));
  return topic_pattern::compile(pattern).map([&](const topic_pattern& compiled) {
    return selection{.mode = read_mode::subscription, .patterns = {{pattern, compiled}}};
  });
}

expected<selection> select_listed(const settings& options, const partition_list& partitions) {
  return check_mode(options, read_mode::assignment).and_then([&] { return check_targets(partitions, false); }).map([&] {
    return selection{.mode = read_mode::assignment, .partitions = {partitions.begin(), partitions.end()}};
  });
}

std::string describe_selection(const selection& reads) {
  if (!reads.patterns.empty())
    return "the pattern '" + reads.patterns.begin()->first.substr(0, 100) + "'";
  partition_list targets{reads.partitions.begin(), reads.partitions.end()};
  for (const auto& topic : reads.topics)
    targets.push_back({topic, all_partitions});
  return describe_targets(targets);
}

preparation without(const selection& gone, const desired_state& present) {
  auto options = std::make_shared<settings>(*present.options);
  auto& reads = options->reads;
  const auto count =
      std::erase_if(reads.topics, [&gone](const auto& topic) { return gone.topics.contains(topic); }) +
      std::erase_if(reads.patterns, [&gone](const auto& entry) { return gone.patterns.contains(entry.first); }) +
      std::erase_if(reads.partitions, [&gone](const auto& source) { return gone.partitions.contains(source); });
  if (count == 0)
    return {present};
  preparation result{.next = present, .commits_first = true, .summary = "removed " + describe_selection(gone)};
  result.next.options = options;
  result.next.paused.forget([&reads](const topic_partition& target) {
    return target.partition == all_partitions ? target != everything() && !reads.touches(target.topic)
                                              : !reads.includes(target);
  });
  return result;
}

/// Leaves out the partitions that are read already, because their starts were fixed before.
void keep_new(cluster_snapshot& found, const selection& before) {
  std::erase_if(found.partitions, [&before](const topic_partition& source) { return before.includes(source); });
}

/// A partition that is read already seeks to its place, and a new one starts there.
expected<void> add_places(preparation& result, const resolved_places& places, const selection& before) {
  for (const auto& [source, start] : places) {
    if (!start)
      return fail(start.error());
    if (before.includes(source)) {
      result.seeks.emplace(source, partition_seek{*start});
      result.targets.push_back(source);
    } else {
      result.starts[source] = {start_cause::command, *start};
    }
  }
  return {};
}

expected<preparation> with(const selection& added, const place_map& places, const desired_state& present) {
  const auto& before = present.options->reads;
  auto options = std::make_shared<settings>(*present.options);
  options->reads.mode = added.mode;
  options->reads.topics.insert(added.topics.begin(), added.topics.end());
  options->reads.patterns.insert(added.patterns.begin(), added.patterns.end());
  options->reads.partitions.insert(added.partitions.begin(), added.partitions.end());
  if (!options->dead_letter_topic.empty() && added.touches(options->dead_letter_topic))
    return fail(errc::invalid_command, "the command would add this consumer's own dead_letter_topic");
  if (options->reads.patterns.size() > max_patterns)
    return fail(errc::invalid_command, fmt::format("a consumer takes at most {} patterns", max_patterns));
  preparation result{.next = present, .summary = "added " + describe_selection(added)};
  result.next.options = options;
  return kafka::probe_again(*options, [&](const kafka::cluster& cluster) {
    return take_cluster_snapshot(*options, added, cluster)
        .and_then([&](cluster_snapshot found) {
          keep_new(result.added = std::move(found), before);
          return places.empty() ? kafka::topic_map{} : cluster.topics(added);
        })
        .and_then([&](const kafka::topic_map& topics) {
          return recall_commits(places, present).and_then([&](const place_map& known) {
            return resolve_places(cluster, topics, known, false);
          });
        })
        .and_then([&](const resolved_places& resolved) { return add_places(result, resolved, before); })
        .map([&] { return result; });
  });
}

/// Refuses a partition that has no offset to start at. It would fail its poller after the command had been answered.
expected<preparation> require_starts(const preparation& result) {
  if (result.next.options->reset == offset_reset::refuse && !result.next.options->region)
    for (const auto& source : result.added.partitions)
      if (!result.added.commits.contains(source) && !result.starts.contains(source) &&
          !result.next.plan->history().of(source).commit)
        return fail(errc::offset_out_of_range,
                    to_string(source) + " has no offset to start at, and auto.offset.reset is none");
  return result;
}

/// Gives a consumer with priorities the weights of its new selection. Each topic has a fetcher and a share of the
/// budget, so another set of topics needs new pollers.
expected<preparation> follow_priorities(preparation result, const topic_weights& added) {
  auto options = std::make_shared<settings>(*result.next.options);
  auto& weights = options->priorities;
  const auto count = weights.size();
  if (count == 0)
    return result;
  for (const auto& [topic, weight] : added)
    weights[topic] = weight;
  std::erase_if(weights, [&](const auto& entry) { return !options->reads.touches(entry.first); });
  if (weights.empty())
    return fail(errc::invalid_command, "a consumer with priorities keeps at least one topic; pause the last one");
  if (options->least_share * std::ssize(weights) > 100)
    return fail(errc::invalid_command, "the least shares of all topics would add up to more than 100%");
  result.replaces_pollers = weights.size() != count;
  result.next.options = options;
  return check_weights(weights).map([&] { return result; });
}

} // namespace

expected<preparation> prepare_one(const subscribe_request& wanted, const desired_state& present) {
  const bool has_priorities = !present.options->priorities.empty();
  if (has_priorities && (!wanted.topics.empty() || !wanted.pattern.empty()))
    return fail(errc::invalid_command, "this consumer has priorities, so each topic that is added needs a weight");
  if (!has_priorities && !wanted.weights.empty())
    return fail(errc::invalid_command, "this consumer has no priorities, so it takes no weight");
  auto topics = wanted.topics;
  for (const auto& [topic, weight] : wanted.weights)
    topics.push_back(topic);
  return select_topics(*present.options, topics, wanted.pattern)
      .and_then([&](const selection& added) { return with(added, {}, present); })
      .and_then(require_starts)
      .and_then([&](preparation result) { return follow_priorities(std::move(result), wanted.weights); });
}

expected<preparation> prepare_one(const unsubscribe_request& wanted, const desired_state& present) {
  return select_topics(*present.options, wanted.topics, wanted.pattern)
      .and_then([&](const selection& gone) -> expected<preparation> {
        auto result = without(gone, present);
        for (const auto& topic : gone.topics)
          if (result.next.options->reads.touches(topic))
            return fail(errc::invalid_command,
                        "the topic '" + topic +
                            "' matches a pattern that is subscribed to; remove that, or pause the topic");
        return follow_priorities(std::move(result), {});
      });
}

expected<preparation> prepare_one(const assign_request& wanted, const desired_state& present) {
  partition_list partitions;
  place_map places;
  for (const auto& [source, at] : wanted.partitions) {
    partitions.push_back(source);
    places[source] = at;
  }
  std::erase_if(places, [](const auto& entry) { return entry.second.kind == place_kind::unchanged; });
  return select_listed(*present.options, partitions)
      .and_then([&](const selection& added) { return with(added, places, present); })
      .and_then(require_starts);
}

expected<preparation> prepare_one(const unassign_request& wanted, const desired_state& present) {
  return select_listed(*present.options, wanted.partitions).map([&](const selection& gone) {
    return without(gone, present);
  });
}

} // namespace weir::detail
