// SPDX-License-Identifier: Apache-2.0
#include "filler.hpp"

#include "measure.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>

namespace weir::bench {

namespace {

constexpr int filling_timeout_ms = 300'000;

void check_filling(rd_kafka_resp_err_t code, std::string_view action) {
  if (code)
    throw std::runtime_error{fmt::format("cannot {}: {}", action, rd_kafka_err2str(code))};
}

/// Waits for the reply to an admin request, and checks its result for each topic.
void await_topics(rd_kafka_queue_t* replies, auto results_of, std::string_view action) {
  const detail::kafka::event_ptr reply{rd_kafka_queue_poll(replies, filling_timeout_ms)};
  check_filling(reply ? rd_kafka_event_error(reply.get()) : RD_KAFKA_RESP_ERR__TIMED_OUT, action);
  std::size_t count = 0;
  const auto* const* results = results_of(reply.get(), &count);
  for (const auto* result : std::span{results, count})
    check_filling(rd_kafka_topic_result_error(result), action);
}

} // namespace

filler::filler(const std::string& brokers, property_map properties) {
  properties.insert({{"bootstrap.servers", brokers},
                     {"linger.ms", "20"},
                     {"enable.idempotence", "true"},
                     {"max.in.flight", "1"},
                     {"log_level", "3"}});
  auto conf = or_throw(detail::kafka::make_conf(properties));
  rd_kafka_conf_set_opaque(conf.get(), &unconfirmed_);
  rd_kafka_conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* count) {
    *static_cast<std::int64_t*>(count) -= message->err ? 0 : 1;
  });
  client_ = or_throw(detail::kafka::make_client(RD_KAFKA_PRODUCER, std::move(conf)));
}

void filler::create_topics(const std::vector<std::string>& names, std::int32_t partitions) {
  std::vector<rd_kafka_NewTopic_t*> requests(names.size());
  std::ranges::transform(names, requests.begin(), [partitions](const std::string& name) {
    auto* const request = rd_kafka_NewTopic_new(name.c_str(), partitions, -1, nullptr, 0);
    rd_kafka_NewTopic_set_config(request, "max.message.bytes", max_batch_bytes);
    return request;
  });
  const detail::kafka::queue_ptr replies{rd_kafka_queue_new(client_.get())};
  rd_kafka_CreateTopics(client_.get(), requests.data(), requests.size(), nullptr, replies.get());
  rd_kafka_NewTopic_destroy_array(requests.data(), requests.size());
  await_topics(replies.get(), rd_kafka_CreateTopics_result_topics, "create " + names.front());
  for (const auto& name : names)
    topics_.emplace_back(rd_kafka_topic_new(client_.get(), name.c_str(), nullptr));
}

void filler::delete_topics_with(std::string_view part) {
  const rd_kafka_metadata_t* found = nullptr;
  check_filling(rd_kafka_metadata(client_.get(), 1, nullptr, &found, filling_timeout_ms), "list the topics");
  const detail::kafka::metadata_ptr metadata{found};
  std::vector<rd_kafka_DeleteTopic_t*> requests;
  for (const auto& next : detail::kafka::items(metadata->topics, metadata->topic_cnt))
    if (std::string_view{next.topic}.find(part) != std::string_view::npos)
      requests.push_back(rd_kafka_DeleteTopic_new(next.topic));
  if (requests.empty())
    return;
  const detail::kafka::queue_ptr replies{rd_kafka_queue_new(client_.get())};
  rd_kafka_DeleteTopics(client_.get(), requests.data(), requests.size(), nullptr, replies.get());
  rd_kafka_DeleteTopic_destroy_array(requests.data(), requests.size());
  await_topics(replies.get(), rd_kafka_DeleteTopics_result_topics, "delete topics");
}

void filler::produce(std::size_t topic, std::int32_t partition, std::string_view key, std::string_view value,
                     std::int64_t time) {
  // NOLINTBEGIN(cppcoreguidelines-pro-type-const-cast): with F_COPY they are only read.
  const std::array<rd_kafka_vu_t, 6> parts{
      {{RD_KAFKA_VTYPE_RKT, {.rkt = topics_.at(topic).get()}},
       {RD_KAFKA_VTYPE_PARTITION, {.i32 = partition}},
       {RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
       {RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = time}},
       {RD_KAFKA_VTYPE_KEY, {.mem = {const_cast<char*>(key.data()), key.size()}}},
       {RD_KAFKA_VTYPE_VALUE, {.mem = {const_cast<char*>(value.data()), value.size()}}}}};
  // NOLINTEND(cppcoreguidelines-pro-type-const-cast)
  while (const detail::kafka::error_ptr refusal{rd_kafka_produceva(client_.get(), parts.data(), parts.size())}) {
    if (const auto code = rd_kafka_error_code(refusal.get()); code != RD_KAFKA_RESP_ERR__QUEUE_FULL)
      check_filling(code, "produce");
    rd_kafka_poll(client_.get(), 1);
  }
  ++unconfirmed_;
}

void filler::finish() {
  // A flush would not linger, and so could cut a batch in two. Each record is confirmed or times out.
  while (rd_kafka_outq_len(client_.get()) > 0)
    rd_kafka_poll(client_.get(), 100);
  if (unconfirmed_ != 0)
    throw std::runtime_error{fmt::format("Kafka has not confirmed {} records", unconfirmed_)};
}

} // namespace weir::bench
