// SPDX-License-Identifier: Apache-2.0
// The calls of `admin` about topics.
#include <weir/runtime/kafka/admin_client.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::kafka {

namespace {

/// A broker refuses to list offsets while a partition's leader changes, and also just after it was created.
error as_passing(error reason) {
  reason.code = reason.code == errc::client_failed ? errc::try_later : reason.code;
  return reason;
}

partition_list led_partitions(const topic_map& topics) {
  partition_list led;
  for (const auto& [name, layout] : topics)
    for (std::int32_t number = 0; const auto& partition : layout.partitions) {
      if (partition.has_leader)
        led.push_back({name, number});
      ++number;
    }
  return led;
}

expected<property_map> changed_entries(const admin_client& client, const rd_kafka_ConfigResource_t* resource) {
  const std::string_view topic = rd_kafka_ConfigResource_name(resource);
  if (const auto code = rd_kafka_ConfigResource_error(resource))
    return fail(client.explain(code, "read the settings", fmt::format("DescribeConfigs on the topic '{}'", topic)));
  property_map changed;
  std::size_t count = 0;
  const auto* const* entries = rd_kafka_ConfigResource_configs(resource, &count);
  for (const auto* entry : std::span{entries, count})
    if (const auto* value = rd_kafka_ConfigEntry_value(entry); rd_kafka_ConfigEntry_is_default(entry) != 1)
      changed[rd_kafka_ConfigEntry_name(entry)] = value ? value : "********"; // Kafka withholds what is secret.
  return changed;
}

expected<bool> judge_creation(const admin_client& client, const std::string& topic, rd_kafka_resp_err_t code,
                              const char* reason) {
  const auto doing = fmt::format("create the topic '{}'", topic);
  switch (code) {
    case RD_KAFKA_RESP_ERR_NO_ERROR:
      return true;
    case RD_KAFKA_RESP_ERR_TOPIC_ALREADY_EXISTS:
      return false;
    case RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION:
    case RD_KAFKA_RESP_ERR_INVALID_PARTITIONS:
    case RD_KAFKA_RESP_ERR_INVALID_REPLICATION_FACTOR:
    case RD_KAFKA_RESP_ERR_INVALID_CONFIG:
    case RD_KAFKA_RESP_ERR_INVALID_REQUEST:
    case RD_KAFKA_RESP_ERR_POLICY_VIOLATION:
    case RD_KAFKA_RESP_ERR__UNSUPPORTED_FEATURE:
      return fail(errc::invalid_option, fmt::format("cannot {}: {}", doing, reason ? reason : rd_kafka_err2str(code)));
    default:
      return fail(client.explain(code, doing, fmt::format("Create on the topic '{}'", topic)));
  }
}

} // namespace

expected<topic_map> admin::topics(const std::set<std::string>& names) {
  if (names.empty())
    return topic_map{};
  return with_client({}, [&names](admin_client& client) { return client.cluster().topics({.topics = names}); });
}

expected<topic_map> admin::all_topics() {
  return topic_pattern::compile(".*").and_then([this](const topic_pattern& any) {
    return with_client({},
                       [&any](admin_client& client) { return client.cluster().topics({.patterns = {{".*", any}}}); });
  });
}

expected<topic_logs> admin::logs(const std::set<std::string>& names) {
  if (names.empty())
    return topic_logs{};
  return with_client({}, [&names](admin_client& client) {
    return client.cluster().topics({.topics = names}).and_then([&client](const topic_map& found) {
      return client.cluster().bounds(led_partitions(found)).map_error(as_passing).map([&found](log_bounds bounds) {
        return topic_logs{found, std::move(bounds)};
      });
    });
  });
}

expected<offset_map> admin::first_at(const partition_list& sources, timestamp time) {
  return with_client(
      {}, [&](admin_client& client) { return client.cluster().first_at(sources, time).map_error(as_passing); });
}

expected<results<property_map>> admin::changed_settings(const std::set<std::string>& topics) {
  if (topics.empty())
    return results<property_map>{};
  return with_client({}, [&topics](admin_client& client) -> expected<results<property_map>> {
    std::vector<rd_kafka_ConfigResource_t*> asked;
    asked.reserve(topics.size());
    for (const auto& topic : topics)
      asked.push_back(rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str()));
    auto request = client.request();
    rd_kafka_DescribeConfigs(client.handle(), asked.data(), asked.size(), request.options(), request.queue());
    rd_kafka_ConfigResource_destroy_array(asked.data(), asked.size());
    if (const auto code = request.await())
      return fail(client.explain(code, "read the settings", "DescribeConfigs on the topics"));
    results<property_map> found;
    std::size_t count = 0;
    const auto* const* resources = rd_kafka_DescribeConfigs_result_resources(request.answer(), &count);
    for (const auto* resource : std::span{resources, count})
      found.emplace(rd_kafka_ConfigResource_name(resource), changed_entries(client, resource));
    return found;
  });
}

expected<bool> admin::create_topic(const new_topic& wanted) {
  std::array<char, 512> problem{};
  const std::unique_ptr<rd_kafka_NewTopic_t, destroyer<rd_kafka_NewTopic_destroy>> topic{
      rd_kafka_NewTopic_new(wanted.name.c_str(), wanted.partitions, wanted.replicas, problem.data(), problem.size())};
  if (!topic)
    return fail(errc::invalid_option, fmt::format("cannot create the topic '{}': {}", wanted.name, problem.data()));
  for (const auto& [name, value] : wanted.config)
    rd_kafka_NewTopic_set_config(topic.get(), name.c_str(), value.c_str());
  return with_client({}, [&](admin_client& client) {
    auto request = client.request();
    rd_kafka_AdminOptions_set_operation_timeout(request.options(), to_timeout(options_.broker_timeout), nullptr, 0);
    auto* asked = topic.get();
    rd_kafka_CreateTopics(client.handle(), &asked, 1, request.options(), request.queue());
    if (const auto code = request.await())
      return judge_creation(client, wanted.name, code, rd_kafka_event_error_string(request.answer()));
    std::size_t count = 0;
    const auto* const* answers = rd_kafka_CreateTopics_result_topics(request.answer(), &count);
    if (count != 1 || !*answers)
      return judge_creation(client, wanted.name, RD_KAFKA_RESP_ERR__BAD_MSG, nullptr);
    return judge_creation(client, wanted.name, rd_kafka_topic_result_error(*answers),
                          rd_kafka_topic_result_error_string(*answers));
  });
}

expected<void> admin::delete_records(const offset_map& before) {
  if (before.empty())
    return {};
  const std::unique_ptr<rd_kafka_topic_partition_list_t, destroyer<rd_kafka_topic_partition_list_destroy>> list{
      rd_kafka_topic_partition_list_new(static_cast<int>(before.size()))};
  for (const auto& [source, at] : before)
    rd_kafka_topic_partition_list_add(list.get(), source.topic.c_str(), source.partition)->offset = at.value;
  const std::unique_ptr<rd_kafka_DeleteRecords_t, destroyer<rd_kafka_DeleteRecords_destroy>> wanted{
      rd_kafka_DeleteRecords_new(list.get())};
  return with_client({}, [&](admin_client& client) -> expected<void> {
    const auto refuse = [&client](rd_kafka_resp_err_t code, std::string_view topic) {
      return fail(
          as_passing(client.explain(code, "delete old records", fmt::format("Delete on the topic '{}'", topic))));
    };
    auto request = client.request();
    auto* asked = wanted.get();
    rd_kafka_DeleteRecords(client.handle(), &asked, 1, request.options(), request.queue());
    if (const auto code = request.await())
      return refuse(code, before.begin()->first.topic);
    const auto* answers = rd_kafka_DeleteRecords_result_offsets(request.answer());
    for (const auto& next : std::span{answers->elems, static_cast<std::size_t>(answers->cnt)})
      if (next.err != RD_KAFKA_RESP_ERR_NO_ERROR)
        return refuse(next.err, next.topic);
    return {};
  });
}

} // namespace weir::detail::kafka
