// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/key_partitions.hpp>

#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/kafka/key_hashes.hpp>
#include <weir/runtime/kafka/probe.hpp>

namespace weir {

namespace {

std::vector<std::int32_t> place_keys(const std::vector<std::string>& keys,
                                     const std::vector<key_partitioner>& partitioners, std::int32_t count) {
  std::set<std::int32_t> found;
  for (const auto& key : keys) {
    for (const auto partitioner : partitioners) {
      found.insert(detail::kafka::key_hashes.at(static_cast<std::size_t>(partitioner))(key, count));
      // librdkafka's default sends an empty key anywhere, as it does a null one.
      for (std::int32_t any = 0; key.empty() && partitioner == key_partitioner::crc32 && any < count; ++any)
        found.insert(any);
    }
  }
  return {found.begin(), found.end()};
}

} // namespace

expected<std::vector<std::int32_t>> partitions_of_keys(const consumer_options& options,
                                                       const std::vector<std::string>& keys,
                                                       const std::vector<key_partitioner>& partitioners) {
  if (!options.config_section.empty())
    return fail(errc::invalid_option, "config_section needs an actor system, so only spawn_consumer takes it");
  if (keys.empty() || partitioners.empty())
    return fail(errc::invalid_option, "finding a key's partition needs a key and a partitioner");
  auto looking = options;
  looking.no_commit = true;
  looking.dead_letter_topic.clear();
  const auto settled = detail::settle_options(looking);
  if (!settled)
    return fail(settled.error());
  if (settled->topics.size() != 1 || !settled->partitions.empty() || !settled->buckets.empty())
    return fail(errc::invalid_option, "finding a key's partition needs one topic, and neither partitions nor buckets");
  const auto& topic = settled->topics.front();
  return detail::kafka::probe(*settled, [&](const auto& cluster, const broker_list& /*live*/) {
    return cluster.topics(settled->reads).and_then([&](const auto& found) -> expected<std::vector<std::int32_t>> {
      if (const auto obstacle = detail::kafka::find_obstacle(found, {topic, 0});
          obstacle && obstacle->code != errc::unreachable)
        return fail(*obstacle);
      return place_keys(keys, partitioners, static_cast<std::int32_t>(found.at(topic).partitions.size()));
    });
  });
}

} // namespace weir
