// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/cluster.hpp>

#include <weir/config/values.hpp>
#include <weir/runtime/kafka/client_log.hpp>

#include <spdlog/fmt/fmt.h>

#include <cstring>

namespace weir::detail::kafka {

namespace {

topic_layout layout_of(const rd_kafka_metadata_topic_t& topic) {
  if (topic.err == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART)
    return {error{errc::unknown_topic, fmt::format("the topic '{}' does not exist", topic.topic)}, {}};
  if (topic.err != RD_KAFKA_RESP_ERR_NO_ERROR)
    return {error{topic.err == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED ? errc::denied : errc::client_failed,
                  fmt::format("the topic '{}' cannot be used: {}", topic.topic, rd_kafka_err2str(topic.err))},
            {}};
  topic_layout layout{std::nullopt, std::vector<partition_layout>(static_cast<std::size_t>(topic.partition_cnt))};
  for (const auto& partition : items(topic.partitions, topic.partition_cnt))
    if (const auto replicas = items(partition.replicas, partition.replica_cnt);
        partition.id >= 0 && partition.id < topic.partition_cnt)
      layout.partitions[static_cast<std::size_t>(partition.id)] = {
          partition.leader >= 0, {replicas.begin(), replicas.end()}, partition.isr_cnt};
  return layout;
}

std::string addresses_of(const rd_kafka_metadata_t& metadata) {
  std::map<std::int32_t, std::string> by_id;
  for (const auto& broker : items(metadata.brokers, metadata.broker_cnt))
    by_id[broker.id] = std::strchr(broker.host, ':') ? fmt::format("[{}]:{}", broker.host, broker.port)
                                                     : fmt::format("{}:{}", broker.host, broker.port);
  std::string all;
  for (const auto& [id, address] : by_id)
    all += (all.empty() ? "" : ",") + address;
  return all;
}

std::string cluster_id(rd_kafka_t* client) {
  auto* raw = rd_kafka_clusterid(client, 0);
  std::string id = raw ? raw : "";
  rd_kafka_mem_free(client, raw);
  return id;
}

std::string describe_leaderless(const topic_partition& source, const partition_layout& layout) {
  if (layout.replicas.size() == 1)
    return fmt::format("{} has no leader: its replication factor is 1, and broker {}, which has it, is down",
                       to_string(source), layout.replicas.front());
  return to_string(source) + " has no leader: no replica that is in sync is up";
}

/// A list's own error, or else that of its first entry with one.
rd_kafka_resp_err_t first_error(rd_kafka_resp_err_t code, const rd_kafka_topic_partition_list_t* list) {
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR && list)
    for (const auto& entry : items(*list))
      if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR)
        return entry.err;
  return code;
}

bool is_final(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID:
    case RD_KAFKA_RESP_ERR_FENCED_INSTANCE_ID:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_OFFSET_METADATA_TOO_LARGE:
    case RD_KAFKA_RESP_ERR__FATAL:
      return true;
    default:
      return false;
  }
}

} // namespace

error cluster::explain(int code, const std::string& doing) const {
  const auto typed = static_cast<rd_kafka_resp_err_t>(code);
  if (typed != RD_KAFKA_RESP_ERR__TRANSPORT && typed != RD_KAFKA_RESP_ERR__TIMED_OUT &&
      typed != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN && typed != RD_KAFKA_RESP_ERR__WAIT_COORD)
    return {errc::client_failed, fmt::format("cannot {}: {}", doing, rd_kafka_err2str(typed))};
  const auto problem = log_->last_problem();
  if (problem && problem->code != errc::unreachable)
    return {problem->code, fmt::format("cannot {}: {}", doing, problem->message)};
  return {errc::unreachable, fmt::format("cannot {}: no broker answered within {}{}", doing, format_duration(timeout_),
                                         problem ? ": " + problem->message : "")};
}

expected<broker_list> cluster::reach() const {
  topic_map ignored;
  // The first wait is long enough to try other brokers too, since only one of them may be at fault.
  for (milliseconds waited{}, wait{1000}; waited < timeout_; waited += wait, wait *= 2) {
    auto live = cluster{client_, *log_, *memo_, std::min(wait, timeout_ - waited)}.describe(false, nullptr, ignored);
    if (live || live.error().code != errc::unreachable)
      return live;
  }
  return fail(explain(RD_KAFKA_RESP_ERR__TIMED_OUT, "reach Kafka"));
}

/// Adds all topics, one, or none.
expected<broker_list> cluster::describe(bool all, const char* topic, topic_map& found) const {
  const topic_ptr handle{topic ? rd_kafka_topic_new(client_, topic, nullptr) : nullptr};
  const rd_kafka_metadata_t* raw = nullptr;
  if (const auto code = rd_kafka_metadata(client_, all ? 1 : 0, handle.get(), &raw, to_timeout(timeout_)))
    return fail(explain(code, "reach Kafka"));
  const metadata_ptr metadata{raw};
  log_->clear_problem();
  if (all || topic)
    for (const auto& entry : items(metadata->topics, metadata->topic_cnt))
      found[entry.topic] = layout_of(entry);
  broker_list live{addresses_of(*metadata), cluster_id(client_)};
  memo_->note(live);
  return live;
}

expected<topic_map> cluster::topics(const selection& reads) const {
  topic_map found;
  const auto named = reads.named_topics();
  if (!reads.patterns.empty() || named.empty()) { // With nothing to read, this still keeps the brokers known.
    if (auto listed = describe(!reads.patterns.empty(), nullptr, found); !listed)
      return fail(listed.error());
    std::erase_if(found, [&reads](const auto& entry) { return !reads.touches(entry.first); });
  }
  for (const auto& topic : named)
    if (auto listed = describe(false, topic.c_str(), found); !listed)
      return fail(listed.error());
  return found;
}

std::map<std::string, std::int64_t> cluster::least_in_sync(const std::vector<std::string>& topics) const {
  std::vector<rd_kafka_ConfigResource_t*> asked;
  asked.reserve(topics.size());
  for (const auto& topic : topics)
    asked.push_back(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
  const queue_ptr replies{rd_kafka_queue_new(client_)};
  if (!asked.empty())
    rd_kafka_DescribeConfigs(client_, asked.data(), asked.size(), nullptr, replies.get());
  rd_kafka_ConfigResource_destroy_array(asked.data(), asked.size());
  const event_ptr reply{rd_kafka_queue_poll(replies.get(), asked.empty() ? 0 : to_timeout(timeout_))};
  std::map<std::string, std::int64_t> found;
  std::size_t count = 0;
  const auto* const* resources = reply ? rd_kafka_DescribeConfigs_result_resources(reply.get(), &count) : nullptr;
  for (const auto* resource : std::span{resources, count}) {
    const auto* const* entries = rd_kafka_ConfigResource_configs(resource, &count);
    for (const auto* entry : std::span{entries, count})
      if (const auto* value = rd_kafka_ConfigEntry_value(entry);
          value && rd_kafka_ConfigEntry_name(entry) == std::string_view{"min.insync.replicas"})
        found[rd_kafka_ConfigResource_name(resource)] = parse_integer(value).value_or(1);
  }
  return found;
}

expected<offset_map> cluster::list_offsets(const partition_list& sources, std::int64_t query) const {
  offset_map found;
  if (sources.empty())
    return found;
  const auto list = make_list(sources, query);
  if (const auto code = first_error(rd_kafka_offsets_for_times(client_, list.get(), to_timeout(timeout_)), list.get()))
    return fail(explain(code, "look up offsets of " + to_string(sources)));
  for (const auto& entry : items(*list)) {
    if (query < 0 && entry.offset < 0)
      return fail(errc::client_failed, "Kafka gave no offset for " + to_string(source_of(entry)));
    found.emplace(source_of(entry), std::max(offset{entry.offset}, no_offset));
  }
  return found;
}

expected<offset_map> cluster::ends(const partition_list& sources) const {
  return list_offsets(sources, RD_KAFKA_OFFSET_END);
}

expected<log_bounds> cluster::bounds(const partition_list& sources, const partition_list& with_ends) const {
  return list_offsets(sources, RD_KAFKA_OFFSET_BEGINNING).and_then([&](const offset_map& beginnings) {
    return ends(with_ends).map([&](const offset_map& found) { return log_bounds{beginnings, found}; });
  });
}

expected<offset_map> cluster::first_at(const partition_list& sources, timestamp time) const {
  return list_offsets(sources, time.time_since_epoch().count());
}

expected<commit_map> cluster::committed(const partition_list& sources) const {
  commit_map found;
  if (sources.empty())
    return found;
  const auto list = make_list(sources);
  if (const auto code = first_error(rd_kafka_committed(client_, list.get(), to_timeout(timeout_)), list.get()))
    return fail(explain(code, "read the group's offsets"));
  for (const auto& entry : items(*list))
    if (entry.offset >= 0)
      found[source_of(entry)] = {
          {entry.offset}, entry.metadata ? std::string{static_cast<char*>(entry.metadata), entry.metadata_size} : ""};
  return found;
}

expected<void> cluster::commit(const commit_map& commits) const {
  if (commits.empty())
    return {};
  const auto list = make_commit_list(commits);
  // A synchronous commit takes no timeout, so wait for an asynchronous one.
  const queue_ptr replies{rd_kafka_queue_new(client_)};
  auto code = rd_kafka_commit_queue(client_, list.get(), replies.get(), nullptr, nullptr);
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR) {
    const event_ptr reply{rd_kafka_queue_poll(replies.get(), to_timeout(timeout_))};
    code = reply ? first_error(rd_kafka_event_error(reply.get()), rd_kafka_event_topic_partition_list(reply.get()))
                 : RD_KAFKA_RESP_ERR__TIMED_OUT;
  }
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
    return {};
  auto reason = explain(code, "commit");
  if (code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID)
    reason.message += " (the group has members, and this consumer is not one of them)";
  return fail(is_final(code) ? errc::client_failed : errc::commit_failed, std::move(reason.message));
}

std::optional<error> find_obstacle(const topic_map& topics, const topic_partition& source) {
  const auto found = topics.find(source.topic);
  if (found == topics.end())
    return error{errc::unknown_topic, fmt::format("the topic '{}' does not exist", source.topic)};
  const auto& [problem, partitions] = found->second;
  if (problem)
    return problem;
  if (source.partition >= std::ssize(partitions))
    return error{errc::unknown_partition, fmt::format("the topic '{}' has no partition {}; it has 0 to {}",
                                                      source.topic, source.partition, std::ssize(partitions) - 1)};
  if (const auto& layout = partitions[static_cast<std::size_t>(source.partition)]; !layout.has_leader)
    return error{errc::unreachable, describe_leaderless(source, layout)};
  return std::nullopt;
}

} // namespace weir::detail::kafka
