// SPDX-License-Identifier: Apache-2.0
#include "plain_loop.hpp"

#include <librdkafka/rdkafka.h>

#include <array>
#include <stdexcept>

namespace weir::bench {

void run_plain_loop(const std::string& brokers, const std::string& topic, const std::string& group,
                    const std::function<bool(std::int64_t, std::string_view)>& handle) {
  std::array<char, 512> problem{};
  auto* conf = rd_kafka_conf_new();
  for (const auto& [name, value] : {std::pair{"bootstrap.servers", brokers.c_str()},
                                    {"group.id", group.c_str()},
                                    {"auto.offset.reset", "earliest"}})
    rd_kafka_conf_set(conf, name, value, nullptr, 0);
  auto* client = rd_kafka_new(RD_KAFKA_CONSUMER, conf, problem.data(), problem.size());
  if (!client)
    throw std::runtime_error{problem.data()};
  rd_kafka_poll_set_consumer(client);
  auto* topics = rd_kafka_topic_partition_list_new(1);
  rd_kafka_topic_partition_list_add(topics, topic.c_str(), RD_KAFKA_PARTITION_UA);
  rd_kafka_subscribe(client, topics);
  rd_kafka_topic_partition_list_destroy(topics);
  for (bool more = true; more;) {
    auto* message = rd_kafka_consumer_poll(client, 60'000);
    if (!message)
      throw std::runtime_error{"the plain loop got no record for a minute"};
    if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR)
      more = handle(message->offset, {static_cast<const char*>(message->payload), message->len});
    rd_kafka_message_destroy(message);
  }
  rd_kafka_consumer_close(client);
  rd_kafka_destroy(client);
}

std::string librdkafka_version() {
  return rd_kafka_version_str();
}

} // namespace weir::bench
