// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/topic_config.hpp>

#include <weir/runtime/kafka/handles.hpp>

namespace weir::detail::kafka {

namespace {

/// Any broker can describe a topic. librdkafka would wait for the controller, which not every cluster names.
std::optional<std::int32_t> find_live_broker(rd_kafka_t* client, const std::string& topic, milliseconds timeout) {
  const topic_ptr handle{rd_kafka_topic_new(client, topic.c_str(), nullptr)};
  const rd_kafka_metadata_t* raw = nullptr;
  if (!handle || rd_kafka_metadata(client, 0, handle.get(), &raw, to_timeout(timeout)) != RD_KAFKA_RESP_ERR_NO_ERROR)
    return std::nullopt;
  const metadata_ptr metadata{raw};
  if (metadata->orig_broker_id >= 0)
    return metadata->orig_broker_id;
  return metadata->broker_cnt > 0 ? std::optional{metadata->brokers->id} : std::nullopt;
}

property_map describe_topic(rd_kafka_t* client, std::int32_t broker, const std::string& topic, milliseconds timeout) {
  const std::unique_ptr<rd_kafka_AdminOptions_t, destroyer<rd_kafka_AdminOptions_destroy>> options{
      rd_kafka_AdminOptions_new(client, RD_KAFKA_ADMIN_OP_DESCRIBECONFIGS)};
  rd_kafka_AdminOptions_set_broker(options.get(), broker, nullptr, 0);
  rd_kafka_AdminOptions_set_request_timeout(options.get(), to_timeout(timeout), nullptr, 0);
  const queue_ptr replies{rd_kafka_queue_new(client)};
  auto* asked = rd_kafka_ConfigResource_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str());
  rd_kafka_DescribeConfigs(client, &asked, 1, options.get(), replies.get());
  rd_kafka_ConfigResource_destroy(asked);
  const event_ptr reply{rd_kafka_queue_poll(replies.get(), to_timeout(timeout + milliseconds{1000}))};
  std::size_t count = 0;
  const auto* const* resources = reply ? rd_kafka_DescribeConfigs_result_resources(reply.get(), &count) : nullptr;
  property_map found;
  if (count == 0)
    return found;
  const auto* const* entries = rd_kafka_ConfigResource_configs(*resources, &count);
  for (const auto* entry : std::span{entries, count})
    if (const auto* value = rd_kafka_ConfigEntry_value(entry))
      found[rd_kafka_ConfigEntry_name(entry)] = value;
  return found;
}

} // namespace

std::optional<topic_config> read_topic_config(rd_kafka_s* client, const std::string& topic, milliseconds timeout) {
  const auto broker = find_live_broker(client, topic, timeout);
  auto values = broker ? describe_topic(client, *broker, topic, timeout) : property_map{};
  if (!parse_integer(values["max.message.bytes"]))
    return std::nullopt;
  const auto limit = [&values](const char* name) { return parse_integer(values[name]).value_or(INT64_MAX); };
  topic_config config{std::min(limit("max.message.bytes"), limit("segment.bytes")),
                      values["cleanup.policy"].find("compact") != std::string::npos};
  if (values["message.timestamp.type"] != "LogAppendTime") {
    const auto either_way = limit("message.timestamp.difference.max.ms"); // Kafka before 3.6 has only this one.
    config.max_past = milliseconds{std::min(either_way, limit("message.timestamp.before.max.ms"))};
    config.max_future = milliseconds{std::min(either_way, limit("message.timestamp.after.max.ms"))};
  }
  return config;
}

} // namespace weir::detail::kafka
