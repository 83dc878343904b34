// SPDX-License-Identifier: Apache-2.0
#include "plain_loop.hpp"

#include <librdkafka/rdkafka.h>

#include <array>
#include <stdexcept>

namespace weir::bench {

namespace {

rd_kafka_t* open_plain(rd_kafka_type_t type, rd_kafka_conf_t* conf, const property_map& properties) {
  std::array<char, 512> problem{};
  for (const auto& [name, value] : properties)
    rd_kafka_conf_set(conf, name.c_str(), value.c_str(), nullptr, 0);
  auto* client = rd_kafka_new(type, conf, problem.data(), problem.size());
  if (!client)
    throw std::runtime_error{problem.data()};
  return client;
}

} // namespace

void run_plain_producer(const std::string& brokers, const std::string& topic, std::int64_t count,
                        const std::function<const std::string&(std::int64_t)>& key_of, std::string value) {
  std::int64_t confirmed = 0;
  auto* conf = rd_kafka_conf_new();
  rd_kafka_conf_set_dr_msg_cb(conf, [](rd_kafka_t*, const rd_kafka_message_t* message, void*) {
    *static_cast<std::int64_t*>(message->_private) += message->err ? 0 : 1;
  });
  auto* client =
      open_plain(RD_KAFKA_PRODUCER, conf,
                 {{"bootstrap.servers", brokers}, {"enable.idempotence", "true"}, {"partitioner", "murmur2_random"}});
  auto* target = rd_kafka_topic_new(client, topic.c_str(), nullptr);
  for (std::int64_t number = 0; number < count; ++number) {
    const auto& key = key_of(number);
    while (rd_kafka_produce(target, RD_KAFKA_PARTITION_UA, RD_KAFKA_MSG_F_COPY, value.data(), value.size(), key.data(),
                            key.size(), &confirmed) != 0)
      rd_kafka_poll(client, 10);
    if (number % 50 == 0)
      rd_kafka_poll(client, 0);
  }
  rd_kafka_flush(client, 60'000);
  rd_kafka_topic_destroy(target);
  rd_kafka_destroy(client);
  if (confirmed != count)
    throw std::runtime_error{"the plain producer has lost records"};
}

void run_plain_loop(const consumer_options& options,
                    const std::function<bool(std::int32_t, std::int64_t, std::string_view, std::string_view)>& handle) {
  auto properties = options.properties;
  properties.insert(
      {{"bootstrap.servers", options.brokers}, {"group.id", options.group_id}, {"auto.offset.reset", "earliest"}});
  auto* client = open_plain(RD_KAFKA_CONSUMER, rd_kafka_conf_new(), properties);
  rd_kafka_poll_set_consumer(client);
  auto* topics = rd_kafka_topic_partition_list_new(1);
  for (const auto partition : options.partitions.empty() ? std::vector{RD_KAFKA_PARTITION_UA} : options.partitions)
    rd_kafka_topic_partition_list_add(topics, options.topics.front().c_str(), partition);
  (options.partitions.empty() ? rd_kafka_subscribe : rd_kafka_assign)(client, topics);
  rd_kafka_topic_partition_list_destroy(topics);
  for (bool more = true; more;) {
    auto* message = rd_kafka_consumer_poll(client, 60'000);
    if (!message)
      throw std::runtime_error{"the plain loop got no record for a minute"};
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR)
      more = handle(message->partition, message->offset, {static_cast<const char*>(message->key), message->key_len},
                    {static_cast<const char*>(message->payload), message->len});
    rd_kafka_message_destroy(message);
  }
  rd_kafka_consumer_close(client);
  rd_kafka_destroy(client);
}

std::string librdkafka_version() {
  return rd_kafka_version_str();
}

} // namespace weir::bench
