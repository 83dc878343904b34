// SPDX-License-Identifier: Apache-2.0
#include "kept_topics.hpp"

#include "avro_order.hpp"
#include "measure.hpp"
#include "tally.hpp"

#include <weir/runtime/kafka/client_log.hpp>

#include <spdlog/fmt/fmt.h>
#include <unistd.h>

#include <cmath>
#include <fstream>

namespace weir::bench {

namespace {

using detail::kafka::client_ptr;

constexpr int filling_timeout_ms = 300'000;
constexpr const char* max_batch_bytes = "1000000000";

/// The client counts the records that Kafka confirms in `confirmed`.
client_ptr open_filler(const std::string& brokers, const workload& work, std::int64_t& confirmed) {
  property_map properties{{"bootstrap.servers", brokers},
                          {"compression.type", work.compression},
                          {"linger.ms", work.is_one_batch ? "2000" : "20"},
                          {"enable.idempotence", "true"},
                          {"max.in.flight", "1"},
                          {"log_level", "3"}};
  if (work.is_one_batch)
    properties.emplace("batch.size", max_batch_bytes);
  if (work.is_one_batch || work.size >= 1'000'000)
    properties.emplace("message.max.bytes", max_batch_bytes);
  if (work.values == content::nothing)
    properties.emplace("batch.num.messages", "1000000");
  auto conf = or_throw(detail::kafka::make_conf(properties));
  rd_kafka_conf_set_opaque(conf.get(), &confirmed);
  rd_kafka_conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* count) {
    *static_cast<std::int64_t*>(count) += message->err ? 0 : 1;
  });
  return or_throw(detail::kafka::make_client(RD_KAFKA_PRODUCER, std::move(conf)));
}

void create_topics(rd_kafka_t* client, const std::vector<std::string>& names, std::int32_t partitions) {
  std::vector<rd_kafka_NewTopic_t*> requests(names.size());
  std::ranges::transform(names, requests.begin(), [partitions](const std::string& name) {
    auto* const request = rd_kafka_NewTopic_new(name.c_str(), partitions, -1, nullptr, 0);
    rd_kafka_NewTopic_set_config(request, "max.message.bytes", max_batch_bytes);
    return request;
  });
  const detail::kafka::queue_ptr replies{rd_kafka_queue_new(client)};
  rd_kafka_CreateTopics(client, requests.data(), requests.size(), nullptr, replies.get());
  rd_kafka_NewTopic_destroy_array(requests.data(), requests.size());
  const detail::kafka::event_ptr reply{rd_kafka_queue_poll(replies.get(), filling_timeout_ms)};
  auto code = reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT;
  std::size_t count = 0;
  const auto* const* results = code ? nullptr : rd_kafka_CreateTopics_result_topics(reply.get(), &count);
  for (std::size_t i = 0; results && i < count && !code; ++i)
    code = rd_kafka_topic_result_error(results[i]);
  if (code)
    throw std::runtime_error{fmt::format("cannot create {}: {}", names.front(), rd_kafka_err2str(code))};
}

kept_topics fill(const std::string& brokers, const workload& work) {
  std::int64_t confirmed = 0;
  const auto client = open_filler(brokers, work, confirmed);
  std::vector<std::string> names;
  for (const auto prefix = fresh_group(); std::ssize(names) < work.topics;)
    names.push_back(fmt::format("{}-{}", prefix, names.size()));
  create_topics(client.get(), names, work.partitions);
  std::vector<detail::kafka::topic_ptr> topics(names.size());
  for (std::size_t i = 0; i < names.size(); ++i)
    topics[i].reset(rd_kafka_topic_new(client.get(), names[i].c_str(), nullptr));

  kept_topics result{fmt::format("{}", fmt::join(names, ",")), work.records};
  generate(work, [&](std::int64_t number, std::string_view key, std::string_view value) {
    const auto partition = static_cast<std::int32_t>(number % work.partitions);
    auto* const topic = topics[static_cast<std::size_t>(number / work.partitions % work.topics)].get();
    const auto place = number / work.partitions / work.topics;
    result.checksum += work.values == content::avro_orders ? checksum_of(partition, place, key, make_order(number))
                                                           : checksum_of(partition, place, key, value);
    result.value_sum += weight_of(value);
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): with F_COPY it is only read.
    auto* const payload = const_cast<char*>(value.data());
    while (rd_kafka_produce(topic, partition, RD_KAFKA_MSG_F_COPY, payload, value.size(), key.data(), key.size(),
                            nullptr) != 0) {
      if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL)
        throw std::runtime_error{fmt::format("cannot produce: {}", rd_kafka_err2str(rd_kafka_last_error()))};
      rd_kafka_poll(client.get(), 1);
    }
  });
  // A flush would not linger, and so could cut a batch in two. Each record is confirmed or times out.
  while (rd_kafka_outq_len(client.get()) > 0)
    rd_kafka_poll(client.get(), 100);
  if (confirmed != work.records)
    throw std::runtime_error{fmt::format("Kafka has confirmed {} of {} records", confirmed, work.records)};
  return result;
}

} // namespace

kept_topics keep(const plan& wanted, workload work) {
  const auto partitions = std::int64_t{work.partitions} * work.topics;
  const auto in_each = static_cast<double>(work.records) * wanted.scale / static_cast<double>(partitions);
  work.records = partitions * std::max<std::int64_t>(1, std::llround(in_each));
  const auto brokers = wanted.brokers();
  // scripts/kafka deletes the broker's folder with its data, so that no note outlives its topics.
  const auto note = fmt::format("{}/broker-1/bench-{}-{}-{}-{}-{}-{}-{}-{}-{}", wanted.dir, work.topics,
                                work.partitions, work.records, work.size, work.compression, work.keys,
                                static_cast<int>(work.values), work.is_one_batch, work.schema_id);
  kept_topics kept{.names = {}, .records = work.records};
  if (std::ifstream{note} >> kept.names >> kept.checksum >> kept.value_sum)
    return kept;
  fmt::print(stderr, "Filling {} partition(s) with {} records\n", partitions, work.records);
  kept = fill(brokers, work);
  std::ofstream{note} << kept.names << ' ' << kept.checksum << ' ' << kept.value_sum << '\n';
  sync(); // Writing to the disk would otherwise compete with the first readers.
  return kept;
}

} // namespace weir::bench
