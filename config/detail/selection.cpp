// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/selection.hpp>

#include <algorithm>

namespace weir::detail {

bool selection::includes(const topic_partition& source) const {
  return mode == read_mode::assignment ? partitions.contains(source) : touches(source.topic);
}

bucket_range selection::part_of(std::int32_t count) const {
  if (bucket.empty())
    return {{}, 0, count};
  const auto layout = lay_out(buckets, count);
  return *std::ranges::find(layout, bucket, &bucket_range::name);
}

bool selection::touches(const std::string& topic) const {
  const auto first = partitions.lower_bound({topic, 0});
  return topics.contains(topic) || (first != partitions.end() && first->topic == topic) ||
         std::ranges::any_of(patterns, [&topic](const auto& entry) { return entry.second.matches(topic); });
}

std::set<std::string> selection::named_topics() const {
  auto named = topics;
  for (const auto& source : partitions)
    named.insert(source.topic);
  return named;
}

} // namespace weir::detail
