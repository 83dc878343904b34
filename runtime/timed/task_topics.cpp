// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/timed/task_topics.hpp>

#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <thread>

namespace weir::detail {

namespace {

using stored_checkpoints = std::map<topic_partition, std::vector<checkpoint_mark>>;

bool knows_topic(const stored_checkpoints& stored, const std::string& topic) {
  const auto first = stored.lower_bound({topic, 0});
  return first != stored.end() && first->first.topic == topic;
}

expected<void> count_group(task_group& group, const std::map<std::string, std::int32_t>& counts) {
  std::string first;
  const auto agree = [&](std::int32_t count, const std::string& what) -> expected<void> {
    if (count == 0 || count == group.partitions)
      return {};
    if (group.partitions != 0)
      return fail(
          errc::invalid_option,
          fmt::format("{} has {} partition(s), and {} has {}, but their records are merged or joined, so they need the "
                      "same number; rekey one of them, which makes a topic that fits",
                      first, group.partitions, what, count));
    group.partitions = count;
    first = what;
    return {};
  };
  expected<void> agreed;
  for (const auto& next : group.inputs) {
    if (const auto found = counts.find(next.topic); agreed && found != counts.end())
      agreed = agree(found->second, "the topic " + next.topic);
    if (agreed)
      agreed = agree(next.wanted_partitions, "the rekey that writes " + next.topic);
  }
  if (group.partitions == 0)
    group.partitions = group.inputs.back().senders;
  return agreed;
}

/// Under these settings, Kafka deletes nothing by itself.
property_map endless_retention() {
  return {{"cleanup.policy", "delete"}, {"retention.ms", "-1"}, {"retention.bytes", "-1"}};
}

expected<void> check_retention(kafka::admin& admin, const std::string& topic) {
  return kafka::only_result(admin.changed_settings({topic})).and_then([&topic](property_map found) -> expected<void> {
    found.try_emplace("retention.ms", "its default"); // Kafka's other defaults are the wanted values.
    found.merge(endless_retention());
    for (const auto& [name, wanted] : endless_retention())
      if (found[name] != wanted)
        return fail(
            errc::invalid_option,
            printable(fmt::format("the rekey topic {} has {} as {}, so Kafka may delete records that the region has "
                                  "not read; set it to {}",
                                  topic, found[name], name, wanted)));
    return {};
  });
}

/// Another member may create the topic at the same moment, and not every broker knows of a new one at once.
expected<kafka::topic_logs> create_rekey_topic(kafka::admin& admin, const std::string& topic, std::int32_t partitions,
                                               std::int32_t replicas) {
  auto settings = endless_retention();
  settings["segment.bytes"] = "52428800"; // Trimming frees the disk by whole segments.
  const auto created = admin.create_topic({topic, partitions, replicas, std::move(settings)});
  if (!created)
    return fail(created.error());
  for (const auto deadline = deadline_after(std::chrono::steady_clock::now(), admin.options().broker_timeout);;
       std::this_thread::sleep_for(milliseconds{50})) {
    auto found = admin.logs({topic});
    if (found && !found->topics.at(topic).problem &&
        found->bounds.ends.size() == found->topics.at(topic).partitions.size() && check_retention(admin, topic))
      return found;
    if (std::chrono::steady_clock::now() >= deadline)
      return found;
  }
}

expected<void> prepare_rekey_topic(kafka::admin& admin, checkpoint_store& store, const task_group& group,
                                   const group_input& input, std::int32_t replicas) {
  const auto& topic = input.topic;
  // The store is read before a topic is found missing, and after one is found written, so that another member's start
  // cannot look like a loss.
  auto stored = store.list();
  auto logs = stored.and_then([&](const auto&) { return admin.logs({topic}); });
  if (const auto& problem = logs ? logs->topics.at(topic).problem : std::nullopt;
      problem && problem->code == errc::unknown_topic) {
    if (knows_topic(*stored, topic))
      return fail(deleted_rekey_error(topic));
    logs = create_rekey_topic(admin, topic, group.partitions, replicas);
  }
  stored = logs.and_then([&](const auto&) { return store.list(); });
  if (!stored)
    return fail(stored.error());
  const auto& layout = logs->topics.at(topic);
  if (layout.problem)
    return fail(*layout.problem);
  if (std::ssize(layout.partitions) != group.partitions)
    return fail(errc::invalid_option, fmt::format("the rekey topic {} has {} partition(s), but the region needs {}",
                                                  topic, layout.partitions.size(), group.partitions));
  if (!knows_topic(*stored, input.sender) &&
      std::ranges::any_of(logs->bounds.ends, [](const auto& end) { return end.second > offset{0}; }))
    return fail(
        errc::checkpoint_mismatch,
        fmt::format("the rekey topic {} has been written, but this store has no checkpoint of its senders; use the "
                    "store that wrote it, or {}",
                    topic, new_name_advice));
  return check_retention(admin, topic);
}

} // namespace

expected<void> set_task_counts(task_layout& layout, const std::map<std::string, std::int32_t>& counts) {
  for (auto& group : layout.groups) {
    for (auto& input : group.inputs)
      if (input.is_rekey())
        input.senders = layout.group_of(input.sender)->partitions;
    if (auto counted = count_group(group, counts); !counted)
      return counted;
  }
  return {};
}

expected<void> prepare_task_topics(task_layout& layout, kafka::admin& admin, checkpoint_store& store) {
  std::set<std::string> names;
  for (const auto& group : layout.groups)
    for (const auto& input : group.inputs)
      names.insert(input.topic);
  const auto topics = admin.topics(names);
  if (!topics)
    return fail(topics.error());
  std::map<std::string, std::int32_t> counts;
  std::int32_t replicas = 1; // Its records are as safe as those that they come from, whatever the brokers' default.
  for (const auto& [name, found] : *topics) {
    if (found.problem && (found.problem->code != errc::unknown_topic || !layout.input_of(name)->is_rekey()))
      return fail(*found.problem);
    counts[name] = static_cast<std::int32_t>(found.partitions.size());
    for (const auto& partition : found.partitions)
      replicas = std::max(replicas, static_cast<std::int32_t>(partition.replicas.size()));
  }
  auto prepared = set_task_counts(layout, counts);
  for (const auto& group : layout.groups)
    for (const auto& input : group.inputs)
      if (prepared && input.is_rekey())
        prepared = prepare_rekey_topic(admin, store, group, input, replicas);
  return prepared;
}

expected<void> rekey_trimmer::trim(checkpoint_store& store, const partition_list& sources, const task_layout& layout) {
  return store.list().and_then([&](const stored_checkpoints& stored) {
    offset_map wanted;
    for (const auto& source : sources) {
      const auto* input = layout.input_of(source.topic);
      const auto kept = stored.find(source);
      if (!input || !input->is_rekey() || kept == stored.end() || kept->second.front().is_prepared)
        continue;
      if (const auto first = std::ranges::min(kept->second, {}, &checkpoint_mark::next).next; first > trimmed_[source])
        wanted[source] = first;
    }
    return admin_.delete_records(wanted).map([&] {
      for (const auto& [source, first] : wanted)
        trimmed_[source] = first;
    });
  });
}

} // namespace weir::detail
