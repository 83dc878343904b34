// SPDX-License-Identifier: Apache-2.0
#include <weir/testing/detail/rig_world.hpp>

#include <weir/runtime/kafka/key_hashes.hpp>
#include <weir/runtime/producer/framing.hpp>
#include <weir/testing/detail/or_throw.hpp>

namespace weir::detail {

void rig_world::add_topic(const std::string& topic, std::int32_t partitions) {
  if (counts_.try_emplace(topic, partitions).second)
    for (std::int32_t partition = 0; partition < partitions; ++partition)
      logs_[{topic, partition}];
}

expected<record_set> rig_world::prepare(record_set records, const producer_settings& options) {
  auto framed = needs_framing(records, options) ? complete_frames(records, options) : std::move(records);
  const auto request =
      framed.and_then([&options](record_set& all) { return produce_request::prepare(std::move(all), options); });
  if (!request)
    return fail(request.error().outcome.error());
  return (*request)->records();
}

void rig_world::append(const record_set& records) {
  for (auto rest = records.bytes(); !rest.empty(); ++appended_) {
    auto [topic, partition, raw] = take_record(rest);
    const auto count = counts_.find(std::string{topic});
    if (count == counts_.end() || partition >= count->second)
      or_throw<void>(
          fail(errc::unknown_topic, "the region neither reads nor writes " +
                                        to_string(topic_partition{std::string{topic}, std::max(partition, 0)})));
    if (partition == any_partition)
      partition = raw.key ? kafka::partition_by_murmur2(*raw.key, count->second) : 0;
    auto& target = logs_.at(*touched_.insert({count->first, partition}).first);
    raw.offset = std::exchange(target.end, target.end + 1);
    raw.timestamp = raw.timestamp == -1 ? wall_time.time_since_epoch().count() : raw.timestamp;
    target.records.push_back(to_message(raw, topic, partition));
  }
}

void rig_world::commit(const std::vector<record_set>& transaction, const commit_map& offsets) {
  touched_.clear();
  for (const auto& records : transaction)
    append(records);
  for (const auto& source : touched_)
    ++logs_.at(source).end.value;
  for (const auto& [source, next] : offsets)
    commits_[source] = next;
}

stored_commit rig_world::committed(const topic_partition& source) const {
  const auto found = commits_.find(source);
  return found == commits_.end() ? stored_commit{no_offset, {}} : found->second;
}

} // namespace weir::detail
