// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/region/partition_table.hpp>

namespace weir::detail {

partition_table::partition_table(const region_rules& rules, std::shared_ptr<region_state> state)
    : rules_{&rules}, state_{std::move(state)} {
  if (rules.has_shared_state || rules.keeps_assignment)
    owned_.try_emplace(global_partition(), rules, grant{{offset{0}, {}}}, state_->lease(global_partition()));
}

std::uint64_t partition_table::state_bytes() const {
  std::uint64_t bytes = 0;
  for (const auto& [source, partition] : owned_)
    bytes += partition.state().bytes();
  return bytes;
}

expected<void> partition_table::check_states() const {
  for (const auto& [source, partition] : owned_)
    if (!partition.is(owned_partition::phase::wanted))
      if (auto sound = partition.state().lease()->check_sound(); !sound)
        return sound;
  return {};
}

owned_partition* partition_table::find(const topic_partition& source) {
  const auto found = owned_.find(source);
  return found == owned_.end() ? nullptr : &found->second;
}

bool partition_table::is(const topic_partition& source, owned_partition::phase wanted) const {
  const auto found = owned_.find(source);
  return found != owned_.end() && found->second.is(wanted);
}

bool partition_table::any_is(owned_partition::phase wanted) const {
  return std::ranges::any_of(owned_, [wanted](const auto& entry) { return entry.second.is(wanted); });
}

offset partition_table::output_from(const topic_partition& source) const {
  const auto found = owned_.find(source);
  return found == owned_.end() ? no_offset : found->second.output_from();
}

partition_table::topic_counts partition_table::add(std::map<topic_partition, grant> grants) {
  topic_counts counts;
  for (auto& [source, given] : grants) {
    unassigned_.erase(source);
    if (given.partition_count > 0) // The count may be older than the partition.
      counts[source.topic] = std::max({counts[source.topic], given.partition_count, source.partition + 1});
    if (!owned_.contains(source))
      owned_.try_emplace(source, *rules_, std::move(given), state_->lease(source));
  }
  return counts;
}

void partition_table::reset() {
  for (auto& [source, partition] : owned_)
    partition = {*rules_, partition.granted(), state_->lease(source)};
}

std::string partition_table::note_partition_counts(const topic_counts& counts) {
  std::string grown;
  for (const auto& [topic, count] : counts) {
    state_->note_partition_count(topic, count);
    for (auto next = owned_.lower_bound({topic, 0}); next != owned_.end() && next->first.topic == topic; ++next)
      if (next->second.note_partition_count(count))
        grown = topic;
  }
  return grown;
}

std::set<topic_partition>
partition_table::assignment_after(const std::map<topic_partition, partition_update>& updates) const {
  auto listed = stored_assignment_;
  for (const auto& [source, update] : updates)
    listed.insert(source);
  std::erase_if(listed,
                [this](const auto& source) { return source == global_partition() || unassigned_.contains(source); });
  return listed;
}

bool partition_table::note_contradiction(const topic_partition& source, owner_number owner) {
  const auto [entry, is_first] = contradicted_at_.try_emplace(source, owner);
  return !is_first && following(std::exchange(entry->second, owner)) == owner;
}

} // namespace weir::detail
