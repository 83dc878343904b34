// SPDX-License-Identifier: Apache-2.0
#include "cluster_state.hpp"

#include <algorithm>
#include <set>

namespace weir::test::scripted {

void cluster_state::create(const std::string& name, std::int32_t partitions, std::int32_t leader) {
  auto& created = topics[name] = {++last_topic_id, {}};
  for (std::int32_t index = 0; index < partitions; ++index)
    created.partitions.push_back({.source = {name, index}, .leader = leader});
}

partition_log& cluster_state::log(const topic_partition& source) {
  return topics.at(source.topic).partitions.at(static_cast<std::size_t>(source.partition));
}

const version_caps& cluster_state::caps_at(std::uint16_t port) const {
  return caps_by_port.contains(port) ? caps_by_port.at(port) : caps;
}

void cluster_state::admit(request& asked) const {
  const auto name = "request " + std::to_string(static_cast<int>(asked.key)) + " v" + std::to_string(asked.version);
  const auto& offered = caps_at(asked.port);
  if (asked.key != api::api_versions && (!offered.contains(asked.key) || asked.version > offered.at(asked.key)))
    throw std::runtime_error{name + " is not offered"};
  if (asked.replica != -1 || asked.session != 0 || asked.session_epoch != -1)
    throw std::runtime_error{name + " names a replica or a session"};
  if (asked.may_create_topics || asked.wants_all_topics)
    throw std::runtime_error{name + " may create topics, or asks for all"};
  std::set<std::pair<topic_number, topic_partition>> seen;
  for (auto& next : asked.partitions) {
    if (next.id == 0 && next.source.topic.empty())
      throw std::runtime_error{name + " has a topic without a name or an id"};
    if (!seen.emplace(next.id, next.source).second)
      throw std::runtime_error{name + " has a partition twice"};
    for (const auto& [topic_name, known] : topics) {
      if (next.id != 0 && known.id == next.id)
        next.source.topic = topic_name;
    }
  }
}

response::topic cluster_state::describe(const std::string& name) const {
  const auto found = topics.find(name);
  if (found == topics.end())
    return {name, 0, code::unknown_partition};
  response::topic described{name, has_topic_ids ? found->second.id : 0};
  for (const auto& next : found->second.partitions) {
    const auto error = next.leader < 0 ? code::no_leader : std::int16_t{0};
    described.partitions.push_back({next.source, described.id, error, next.leader, next.epoch});
  }
  return described;
}

/// Gives the log if the asked broker leads it in the client's epoch, and otherwise sets `error`.
const partition_log* cluster_state::find_led(const request& asked, const request::partition& wanted,
                                             std::int16_t& error) const {
  const auto found = topics.find(wanted.source.topic);
  const auto index = static_cast<std::size_t>(wanted.source.partition);
  if (wanted.id != 0 && (found == topics.end() || found->second.id != wanted.id)) {
    error = code::unknown_topic_id;
  } else if (found == topics.end() || index >= found->second.partitions.size()) {
    error = code::unknown_partition;
  } else {
    const auto& led = found->second.partitions[index];
    if (wanted.current_epoch >= 0 && wanted.current_epoch != led.epoch)
      error = wanted.current_epoch < led.epoch ? code::fenced_epoch : code::unknown_epoch;
    else if (!ports.contains(led.leader) || ports.at(led.leader) != asked.port)
      error = code::not_leader;
    else
      return &led;
  }
  return nullptr;
}

response cluster_state::answer(const request& asked) const {
  response result;
  result.has_unknown_tags = sends_unknown_tags;
  result.offered = caps_at(asked.port);
  if (asked.key == api::api_versions && asked.version > result.offered.at(asked.key)) {
    result.error = code::unsupported_version;
    result.offered.clear();
  }
  result.cluster_id = id;
  result.ports = ports;
  for (const auto& name : asked.topics)
    result.topics.push_back(describe(name));
  std::int64_t used = 0;
  for (const auto& wanted : asked.partitions) {
    auto& next = result.partitions.emplace_back(response::partition{wanted.source, wanted.id});
    const auto* led = find_led(asked, wanted, next.error);
    if (led == nullptr)
      continue;
    if (asked.key == api::epoch_end) {
      std::tie(next.epoch, next.epoch_end) = led->end_of_epoch(wanted.last_epoch);
      continue;
    }
    const auto limit = std::max<std::int64_t>(std::min<std::int64_t>(wanted.max_bytes, asked.max_bytes - used), 0);
    led->read(wanted.from, {static_cast<std::size_t>(limit), used == 0, asked.is_read_committed}, next);
    used += std::ssize(next.batches);
  }
  return result;
}

bool is_complete(const request& asked, const response& answer) {
  std::int64_t bytes = 0;
  for (const auto& next : answer.partitions) {
    if (next.error != 0)
      return true;
    bytes += std::ssize(next.batches);
  }
  return bytes >= asked.min_bytes || asked.partitions.empty();
}

} // namespace weir::test::scripted
