// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/sandbox.hpp>

#include <weir/runtime/kafka/client_log.hpp>

#include <librdkafka/rdkafka_mock.h>
#include <spdlog/fmt/fmt.h>

#include <random>

namespace weir::detail {

namespace {

using namespace detail::kafka;

constexpr int admin_timeout = 10'000;

class producing_sandbox final : public sandbox, public client_log {
public:
  using client_log::client_log;
  producing_sandbox(const producing_sandbox&) = delete;
  producing_sandbox& operator=(const producing_sandbox&) = delete;

  ~producing_sandbox() override {
    if (!client_ || mock())
      return;
    for (const auto& [name, topic] : topics_) {
      const std::unique_ptr<rd_kafka_DeleteTopic_t, destroyer<rd_kafka_DeleteTopic_destroy>> request{
          rd_kafka_DeleteTopic_new(name.c_str())};
      auto* raw = request.get();
      const queue_ptr replies{rd_kafka_queue_new(client_.get())};
      rd_kafka_DeleteTopics(client_.get(), &raw, 1, nullptr, replies.get());
      if (const event_ptr reply{rd_kafka_queue_poll(replies.get(), admin_timeout)}; !reply)
        log().warn("could not delete the topic " + name);
    }
  }

  expected<void> connect(conf_ptr conf, std::string brokers) {
    install(conf.get());
    rd_kafka_conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* opaque) {
      static_cast<producing_sandbox&>(of(opaque)).note(message->err);
    });
    return make_client(RD_KAFKA_PRODUCER, std::move(conf)).map([&](client_ptr client) {
      client_ = std::move(client);
      brokers_ = mock() ? rd_kafka_mock_cluster_bootstraps(mock()) : std::move(brokers);
    });
  }

  [[nodiscard]] std::string brokers() const override { return brokers_; }

  expected<void> add_topic(const std::string& name, std::int32_t partitions) override {
    const auto code =
        mock() ? rd_kafka_mock_topic_create(mock(), name.c_str(), partitions, 1) : ask_broker(name, partitions);
    if (code == RD_KAFKA_RESP_ERR__TIMED_OUT)
      return fail(errc::unreachable,
                  fmt::format("no broker answered at {}: {}", brokers_, last_problem().value_or(error{}).message));
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
      return fail(errc::client_failed, fmt::format("cannot create the topic '{}': {}", name, rd_kafka_err2str(code)));
    topics_[name].reset(rd_kafka_topic_new(client_.get(), name.c_str(), nullptr));
    return {};
  }

  void produce(const topic_partition& target, std::string_view key, std::string_view value) override {
    const auto topic = topics_.find(target.topic);
    if (topic == topics_.end()) {
      note(RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC);
      return;
    }
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): with F_COPY it is only read.
    auto* const payload = const_cast<char*>(value.data());
    while (rd_kafka_produce(topic->second.get(), target.partition, RD_KAFKA_MSG_F_COPY, payload, value.size(),
                            key.data(), key.size(), nullptr) != 0) {
      if (rd_kafka_last_error() != RD_KAFKA_RESP_ERR__QUEUE_FULL) {
        note(rd_kafka_last_error());
        return;
      }
      rd_kafka_poll(client_.get(), 1);
    }
  }

  expected<void> flush() override {
    note(rd_kafka_flush(client_.get(), 120'000));
    if (failure_ == RD_KAFKA_RESP_ERR_NO_ERROR)
      return {};
    return fail(errc::client_failed, std::string{"cannot produce: "} + rd_kafka_err2str(failure_));
  }

private:
  [[nodiscard]] rd_kafka_mock_cluster_t* mock() const { return rd_kafka_handle_mock_cluster(client_.get()); }

  void note(rd_kafka_resp_err_t code) {
    if (failure_ == RD_KAFKA_RESP_ERR_NO_ERROR)
      failure_ = code;
  }

  rd_kafka_resp_err_t ask_broker(const std::string& name, std::int32_t partitions) {
    const std::unique_ptr<rd_kafka_NewTopic_t, destroyer<rd_kafka_NewTopic_destroy>> request{
        rd_kafka_NewTopic_new(name.c_str(), partitions, -1, nullptr, 0)};
    auto* raw = request.get();
    if (!raw)
      return RD_KAFKA_RESP_ERR_INVALID_PARTITIONS;
    const queue_ptr replies{rd_kafka_queue_new(client_.get())};
    rd_kafka_CreateTopics(client_.get(), &raw, 1, nullptr, replies.get());
    const event_ptr reply{rd_kafka_queue_poll(replies.get(), admin_timeout)};
    if (!reply)
      return RD_KAFKA_RESP_ERR__TIMED_OUT;
    std::size_t count = 0;
    const auto* const* results = rd_kafka_CreateTopics_result_topics(reply.get(), &count);
    return count == 1 ? rd_kafka_topic_result_error(*results) : rd_kafka_event_error(reply.get());
  }

  std::string brokers_;
  rd_kafka_resp_err_t failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  client_ptr client_;
  std::map<std::string, topic_ptr> topics_;
};

} // namespace

expected<std::string> sandbox::create_topic(const std::string& prefix, std::int32_t partitions) {
  auto name = fmt::format("{}-{:08x}", prefix, std::random_device{}());
  return add_topic(name, partitions).map([&name] { return std::move(name); });
}

expected<std::unique_ptr<sandbox>> sandbox::open(const std::string& brokers, property_map properties,
                                                 std::shared_ptr<spdlog::logger> logger) {
  properties.insert(brokers.empty() ? std::pair{"test.mock.num.brokers", std::string{"1"}}
                                    : std::pair{"bootstrap.servers", brokers});
  properties.try_emplace("max.in.flight", "1"); // A new topic may refuse the first request, and take the second.
  auto opened = std::make_unique<producing_sandbox>(detail::logger{std::move(logger)});
  return make_conf(properties)
      .and_then([&](conf_ptr conf) { return opened->connect(std::move(conf), brokers); })
      .map([&] { return std::unique_ptr<sandbox>{std::move(opened)}; });
}

} // namespace weir::detail
