// SPDX-License-Identifier: Apache-2.0
#include "broker.hpp"

#include "wait.hpp"

#include <cstdlib>
#include <fstream>
#include <random>

namespace weir::test {

using namespace detail::kafka;

namespace {

constexpr int timeout = 60'000;

void check(rd_kafka_resp_err_t code) {
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
    throw std::runtime_error{rd_kafka_err2str(code)};
}

void check(rd_kafka_error_t* raw) {
  if (const error_ptr problem{raw})
    throw std::runtime_error{rd_kafka_error_string(raw)};
}

std::string address_for(const property_map& properties) {
  if (properties.contains("bootstrap.servers"))
    return properties.at("bootstrap.servers");
  return properties.contains("test.mock.num.brokers") ? "" : address_in("");
}

/// Sends one admin request, and waits for its reply.
template <class Request>
void administer(rd_kafka_t* client, Request* request, void (*destroy)(Request*),
                void (*send)(rd_kafka_t*, Request**, std::size_t, const rd_kafka_AdminOptions_t*, rd_kafka_queue_t*)) {
  const queue_ptr replies{rd_kafka_queue_new(client)};
  send(client, &request, 1, nullptr, replies.get());
  destroy(request);
  const event_ptr reply{rd_kafka_queue_poll(replies.get(), timeout)};
  check(reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT);
}

void send(rd_kafka_t* client, const std::string& topic, const input& record, rd_kafka_resp_err_t& failure) {
  auto* headers = rd_kafka_headers_new(0);
  for (const auto& [name, value] : record.headers)
    rd_kafka_header_add(headers, name.c_str(), -1, value ? value->data() : nullptr, value ? std::ssize(*value) : 0);
  const auto bytes = [](rd_kafka_vtype_t type, const std::optional<std::string>& text) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): it is only read.
    return rd_kafka_vu_t{type, {.mem = {text ? const_cast<char*>(text->data()) : nullptr, text ? text->size() : 0}}};
  };
  const std::array parts{rd_kafka_vu_t{RD_KAFKA_VTYPE_TOPIC, {.cstr = topic.c_str()}},
                         rd_kafka_vu_t{RD_KAFKA_VTYPE_PARTITION, {.i32 = record.partition}},
                         rd_kafka_vu_t{RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
                         rd_kafka_vu_t{RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = record.timestamp}},
                         rd_kafka_vu_t{RD_KAFKA_VTYPE_OPAQUE, {.ptr = &failure}},
                         rd_kafka_vu_t{RD_KAFKA_VTYPE_HEADERS, {.headers = headers}},
                         bytes(RD_KAFKA_VTYPE_KEY, record.key),
                         bytes(RD_KAFKA_VTYPE_VALUE, record.value)};
  check(rd_kafka_produceva(client, parts.data(), parts.size()));
}

void send_all(rd_kafka_t* client, const std::string& topic, const std::vector<input>& records) {
  auto failure = RD_KAFKA_RESP_ERR_NO_ERROR;
  for (const auto& record : records)
    send(client, topic, record, failure);
  check(rd_kafka_flush(client, timeout));
  check(failure);
}

std::int64_t end_of(rd_kafka_t* client, const std::string& topic, std::int32_t partition) {
  std::int64_t low = 0;
  std::int64_t high = 0;
  return rd_kafka_query_watermark_offsets(client, topic.c_str(), partition, &low, &high, 1000) ? -1 : high;
}

} // namespace

std::string kafka_dir(const std::string& kind) {
  const auto* dir = std::getenv("WEIR_KAFKA_DIR"); // NOLINT(concurrency-mt-unsafe): no test changes the environment.
  return (dir ? dir : "build/kafka") + kind;
}

std::string address_in(const std::string& kind, const std::string& file) {
  std::string address;
  if (!(std::ifstream{kafka_dir(kind) + '/' + file} >> address))
    throw std::runtime_error{"Kafka is not running in " + kafka_dir(kind) + "; use ctest, or see docs/development.md"};
  return address;
}

std::string unique_name(const std::string& prefix) {
  std::random_device random;
  return prefix + '-' + std::to_string(random()) + std::to_string(random());
}

broker::broker(property_map properties)
    : address_{address_for(properties)}, properties_{std::move(properties)},
      client_{connect(RD_KAFKA_PRODUCER, properties_)} {
  if (mock())
    address_ = rd_kafka_mock_cluster_bootstraps(mock());
}

client_ptr broker::connect(rd_kafka_type_t type, property_map properties) const {
  properties.insert({{"bootstrap.servers", address_}, {"log_level", "2"}, {"allow.auto.create.topics", "false"}});
  if (type == RD_KAFKA_PRODUCER) // Lingering until the flush keeps the record batches large.
    properties.insert({{"max.in.flight", "1"}, {"linger.ms", "30000"}, {"queue.buffering.max.messages", "1000000"}});
  auto conf = must(make_conf(properties));
  rd_kafka_conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void*) {
    if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
      *static_cast<rd_kafka_resp_err_t*>(message->_private) = message->err;
  });
  return must(make_client(type, std::move(conf)));
}

void broker::await_leaders(const std::string& topic, std::int32_t partitions) const {
  for (std::int32_t partition = 0; partition < partitions; ++partition)
    AWAIT(end_of(connect(RD_KAFKA_CONSUMER, {}).get(), topic, partition) >= 0);
}

std::string broker::create_topic(std::int32_t partitions, const std::string& name, int replicas,
                                 const property_map& config) {
  const auto describe = [&] {
    auto* request = rd_kafka_NewTopic_new(name.c_str(), partitions, replicas, nullptr, 0);
    for (const auto& [key, value] : config)
      check(rd_kafka_NewTopic_set_config(request, key.c_str(), value.c_str()));
    return request;
  };
  if (mock())
    check(rd_kafka_mock_topic_create(mock(), name.c_str(), partitions, 1));
  else // With ZooKeeper, a name is still taken for a while after its topic has gone.
    AWAIT((administer(client_.get(), describe(), rd_kafka_NewTopic_destroy, rd_kafka_CreateTopics),
           replicas_of({name, 0}).leader >= 0));
  await_leaders(name, partitions);
  return name;
}

void broker::delete_topic(const std::string& topic) {
  administer(client_.get(), rd_kafka_DeleteTopic_new(topic.c_str()), rd_kafka_DeleteTopic_destroy,
             rd_kafka_DeleteTopics);
  AWAIT(end_of(connect(RD_KAFKA_CONSUMER, {}).get(), topic, 0) < 0);
  client_ = connect(RD_KAFKA_PRODUCER, properties_); // The old one remembers the topic.
}

void broker::grow_topic(const std::string& topic, std::int32_t partitions) {
  administer(client_.get(), rd_kafka_NewPartitions_new(topic.c_str(), static_cast<std::size_t>(partitions), nullptr, 0),
             rd_kafka_NewPartitions_destroy, rd_kafka_CreatePartitions);
  await_leaders(topic, partitions);
  client_ = connect(RD_KAFKA_PRODUCER, properties_);
}

void broker::allow_writing_only_to(const std::string& principal, const std::string& topic) {
  for (const auto& [who, what] :
       {std::pair{principal.c_str(), RD_KAFKA_ACL_OPERATION_WRITE}, {"User:*", RD_KAFKA_ACL_OPERATION_DESCRIBE}})
    administer(client_.get(),
               rd_kafka_AclBinding_new(RD_KAFKA_RESOURCE_TOPIC, topic.c_str(), RD_KAFKA_RESOURCE_PATTERN_LITERAL, who,
                                       "*", what, RD_KAFKA_ACL_PERMISSION_TYPE_ALLOW, nullptr, 0),
               rd_kafka_AclBinding_destroy, rd_kafka_CreateAcls);
}

void broker::delete_records(const topic_partition& source, std::int64_t before) {
  administer(client_.get(), rd_kafka_DeleteRecords_new(make_list({source}, before).get()),
             rd_kafka_DeleteRecords_destroy, rd_kafka_DeleteRecords);
}

void broker::produce(const std::string& topic, const std::vector<input>& records) {
  send_all(client_.get(), topic, records);
}

void broker::fill(const std::string& topic, std::int32_t partitions, std::int64_t count, const std::string& value) {
  std::vector<input> records;
  records.reserve(static_cast<std::size_t>(count * partitions));
  for (std::int64_t i = 0; i < count * partitions; ++i)
    records.push_back({.value = value, .partition = static_cast<std::int32_t>(i % partitions)});
  produce(topic, records);
}

void broker::transact(const std::string& topic, const std::vector<input>& records, bool commit) {
  const auto producer = connect(RD_KAFKA_PRODUCER, {{"transactional.id", unique_name("transaction")}});
  const auto before = end_of(client_.get(), topic, 0);
  check(rd_kafka_init_transactions(producer.get(), timeout));
  check(rd_kafka_begin_transaction(producer.get()));
  send_all(producer.get(), topic, records);
  check(commit ? rd_kafka_commit_transaction(producer.get(), -1) : rd_kafka_abort_transaction(producer.get(), -1));
  AWAIT(end_of(client_.get(), topic, 0) == before + std::ssize(records) + 1);
}

std::function<void()> broker::begin_transaction(const std::string& topic, const std::vector<input>& records) {
  const std::shared_ptr producer = connect(
      RD_KAFKA_PRODUCER, {{"transactional.id", unique_name("transaction")}, {"transaction.timeout.ms", "600000"}});
  check(rd_kafka_init_transactions(producer.get(), timeout));
  check(rd_kafka_begin_transaction(producer.get()));
  send_all(producer.get(), topic, records);
  return [producer] { check(rd_kafka_commit_transaction(producer.get(), -1)); };
}

void broker::delete_commit(const std::string& group, const topic_partition& source) const {
  administer(client_.get(), rd_kafka_DeleteConsumerGroupOffsets_new(group.c_str(), make_list({source}).get()),
             rd_kafka_DeleteConsumerGroupOffsets_destroy, rd_kafka_DeleteConsumerGroupOffsets);
}

list_ptr broker::read_commits(const std::string& group, const partition_list& sources) const {
  const auto reader = connect(RD_KAFKA_CONSUMER, {{"group.id", group}});
  auto list = make_list(sources);
  AWAIT(rd_kafka_committed(reader.get(), list.get(), timeout) == RD_KAFKA_RESP_ERR_NO_ERROR);
  return list;
}

offsets broker::committed(const std::string& group, const std::string& topic, std::int32_t partitions) const {
  partition_list sources;
  for (std::int32_t partition = 0; partition < partitions; ++partition)
    sources.push_back({topic, partition});
  const auto list = read_commits(group, sources);
  offsets found;
  for (const auto& entry : items(*list))
    found.push_back(std::max<std::int64_t>(entry.offset, -1));
  return found;
}

std::string broker::commit_metadata(const std::string& group, const topic_partition& source) const {
  const auto list = read_commits(group, {source});
  return {static_cast<const char*>(list->elems->metadata), list->elems->metadata_size};
}

broker::replica_state broker::replicas_of(const topic_partition& source) const {
  const auto reader = connect(RD_KAFKA_CONSUMER, {});
  const topic_ptr topic{rd_kafka_topic_new(reader.get(), source.topic.c_str(), nullptr)};
  const rd_kafka_metadata_t* raw = nullptr;
  if (rd_kafka_metadata(reader.get(), 0, topic.get(), &raw, 3000) != RD_KAFKA_RESP_ERR_NO_ERROR)
    return {};
  const metadata_ptr metadata{raw};
  for (const auto& partition : items(metadata->topics->partitions, metadata->topics->partition_cnt))
    if (partition.id == source.partition)
      return {partition.leader, partition.isr_cnt};
  return {};
}

void broker::commit(const std::string& group, const topic_partition& source, std::int64_t position,
                    const std::string& metadata) const {
  const auto writer = connect(RD_KAFKA_CONSUMER, {{"group.id", group}});
  const auto list = detail::kafka::make_commit_list({{source, {{position}, metadata}}});
  AWAIT(rd_kafka_commit(writer.get(), list.get(), 0) == RD_KAFKA_RESP_ERR_NO_ERROR);
}

} // namespace weir::test
