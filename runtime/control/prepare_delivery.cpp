// SPDX-License-Identifier: Apache-2.0
// Prepares the commands that change delivery: pause, resume, seek, replay, skip, weights and the rate limit.
#include <weir/config/detail/priority_settings.hpp>
#include <weir/runtime/consumer/cluster_snapshot.hpp>
#include <weir/runtime/control/places.hpp>
#include <weir/runtime/kafka/probe.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

expected<void> require_selected(const partition_list& targets, const selection& reads) {
  if (auto valid = check_targets(targets, true); !valid)
    return valid;
  for (const auto& target : targets)
    if (target != everything() &&
        !(target.partition == all_partitions ? reads.touches(target.topic) : reads.includes(target)))
      return fail(errc::invalid_command, "this consumer does not read " + describe_targets({target}));
  return {};
}

/// Gives the topics that the targets are in, once each partition that they name is seen to exist.
expected<kafka::topic_map> look_up_targets(const partition_list& targets, const selection& reads,
                                           const kafka::cluster& cluster) {
  selection asked;
  for (const auto& target : targets)
    asked.topics.insert(target.topic);
  auto topics = cluster.topics(asked.topics.contains("") ? reads : asked);
  for (const auto& target : targets)
    if (topics && target.partition != all_partitions)
      if (const auto obstacle = kafka::find_obstacle(*topics, target); obstacle && obstacle->code != errc::unreachable)
        return fail(*obstacle);
  return topics;
}

/// Kafka is asked only about partitions that the plan does not know, so a pause works while the brokers are down.
expected<preparation> prepare_pause(const partition_list& targets, bool is_paused, const desired_state& present) {
  const auto& options = *present.options;
  const auto known = present.plan->partitions();
  partition_list unknown;
  preparation result{.next = present, .summary = (is_paused ? "paused " : "resumed ") + describe_targets(targets)};
  return require_selected(targets, options.reads)
      .and_then([&]() -> expected<kafka::topic_map> {
        for (const auto& target : targets) {
          result.next.paused.set(target, is_paused);
          if (target.partition != all_partitions && !known.contains(target))
            unknown.push_back(target);
        }
        if (unknown.empty())
          return {};
        return kafka::probe_again(
            options, [&](const kafka::cluster& cluster) { return look_up_targets(unknown, options.reads, cluster); });
      })
      .map([&](const kafka::topic_map&) { return result; });
}

expected<partition_seek> join_ends(const topic_partition& source, const expected<offset>& from,
                                   const expected<offset>& until) {
  if (!from || !until)
    return fail(from ? until.error() : from.error());
  if (*from > *until)
    return fail(errc::invalid_command, fmt::format("the range of {} ends at offset {}, before it starts at {}",
                                                   to_string(source), until->value, from->value));
  return partition_seek{*from, *until};
}

/// A range that ends at `place{}` is a seek.
expected<seek_map> resolve_seeks(const std::vector<partition_range>& ranges, const desired_state& present,
                                 const kafka::topic_map& topics, const kafka::cluster& cluster) {
  std::map<topic_partition, const partition_range*> last_for;
  for (const auto& range : ranges)
    last_for[range.target] = &range;
  place_map starts;
  place_map ends;
  for (const auto& source : select_partitions(present.options->reads, topics)) {
    const partition_range* last = nullptr;
    for (const auto& target : covering_targets(source))
      if (const auto found = last_for.find(target);
          found != last_for.end() && (last == nullptr || found->second > last))
        last = found->second;
    if (last)
      starts[source] = last->from;
    if (last && last->until.kind != place_kind::unchanged)
      ends[source] = last->until;
  }
  const auto resolve = [&](const place_map& places, bool clamps) {
    return recall_commits(places, present).and_then([&](const place_map& known) {
      return resolve_places(cluster, topics, known, clamps);
    });
  };
  return resolve(starts, false).and_then([&](const resolved_places& from) {
    return resolve(ends, true).map([&](const resolved_places& until) {
      seek_map seeks;
      for (const auto& [source, start] : from)
        seeks.emplace(source, until.contains(source) ? join_ends(source, start, until.at(source))
                                                     : start.map([](offset at) { return partition_seek{at}; }));
      return seeks;
    });
  });
}

expected<preparation> prepare_seeks(const std::vector<partition_range>& ranges, const char* what,
                                    const desired_state& present) {
  const auto& options = *present.options;
  preparation result{present};
  for (const auto& range : ranges)
    result.targets.push_back(range.target);
  result.summary = what + describe_targets(result.targets);
  return require_selected(result.targets, options.reads)
      .and_then([&] {
        return kafka::probe_again(options, [&](const kafka::cluster& cluster) {
          return look_up_targets(result.targets, options.reads, cluster).and_then([&](const kafka::topic_map& topics) {
            return resolve_seeks(ranges, present, topics, cluster);
          });
        });
      })
      .map([&](seek_map seeks) {
        result.seeks = std::move(seeks);
        return result;
      });
}

} // namespace

expected<preparation> prepare_one(const pause_request& wanted, const desired_state& present) {
  return prepare_pause(wanted.targets, true, present);
}

expected<preparation> prepare_one(const resume_request& wanted, const desired_state& present) {
  return prepare_pause(wanted.targets, false, present);
}

expected<preparation> prepare_one(const seek_request& wanted, const desired_state& present) {
  std::vector<partition_range> ranges;
  ranges.reserve(wanted.targets.size());
  for (const auto& [target, at] : wanted.targets)
    ranges.push_back({target, at, place{}});
  return prepare_seeks(ranges, "moved ", present);
}

expected<preparation> prepare_one(const replay_request& wanted, const desired_state& present) {
  if (present.options->region)
    return fail(errc::invalid_command,
                "a replay would put records into a region's state twice; reset the region, or rewind its checkpoints");
  if (std::ranges::any_of(wanted.ranges, [](const auto& range) { return range.until.kind == place_kind::unchanged; }))
    return fail(errc::invalid_command, "a range to replay needs an end");
  return prepare_seeks(wanted.ranges, "replaying ", present);
}

expected<preparation> prepare_one(const skip_request& wanted, const desired_state& present) {
  if (present.options->region)
    return fail(errc::invalid_command, "a region skips no record by command; its max_attempts makes dead letters");
  if (present.options->dead_letter_topic.empty())
    return fail(errc::invalid_command, "this consumer has no dead_letter_topic, so the record would be lost");
  return check_targets({wanted.source}, false)
      .and_then([&] { return require_selected({wanted.source}, present.options->reads); })
      .map([&] { return preparation{.next = present, .targets = {wanted.source}, .skip = wanted}; });
}

expected<preparation> prepare_one(const set_weights_request& wanted, const desired_state& present) {
  if (present.options->priorities.empty())
    return fail(errc::invalid_command, "this consumer has no priorities");
  if (wanted.weights.empty())
    return fail(errc::invalid_command, "the command names no topic");
  if (const auto valid = check_weights(wanted.weights); !valid)
    return fail(valid.error());
  auto options = std::make_shared<settings>(*present.options);
  preparation result{.next = present, .summary = "set the weights"};
  for (const auto& [topic, weight] : wanted.weights) {
    if (!options->priorities.contains(topic))
      return fail(errc::invalid_command, "the topic '" + topic + "' is not among this consumer's priorities");
    options->priorities[topic] = weight;
    result.summary += fmt::format(" {}={}", topic, weight);
  }
  result.next.options = options;
  return result;
}

expected<preparation> prepare_one(const rate_limit_request& wanted, const desired_state& present) {
  const auto rate = wanted.records_per_second;
  preparation result{.next = present, .summary = "lifted the rate limit"};
  result.next.limit = nullptr;
  if (rate == 0)
    return result;
  if (std::isnan(rate) || rate < 0.001 || rate > 1e9)
    return fail(
        errc::invalid_command,
        fmt::format("the rate {} is out of range; it takes 0.001 to 1000000000 records a second, or 0 for no limit",
                    rate));
  result.next.limit = std::make_shared<rate_limit>(rate);
  result.summary = fmt::format("limited the rate to {} records a second", rate);
  return result;
}

} // namespace weir::detail
