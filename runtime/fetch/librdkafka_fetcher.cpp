// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/fetch/librdkafka_fetcher.hpp>

#include <weir/config/values.hpp>
#include <weir/runtime/fetch/fetch_buffer.hpp>
#include <weir/runtime/kafka/login.hpp>
#include <weir/runtime/kafka/version.hpp>

#include <set>

namespace weir::detail::kafka {

namespace {

constexpr std::int16_t fetch_api = 1;
constexpr std::size_t max_queued = 10'000'000;
constexpr std::size_t max_queued_kbytes = 2'097'151;

property_map fetcher_properties(const settings& options, std::size_t allowance) {
  auto properties = options.properties;
  properties["bootstrap.servers"] = options.bootstrap();
  properties["client.id"] = options.client_id;
  properties["enable.auto.commit"] = "false";
  properties["enable.auto.offset.store"] = "false";
  properties["enable.partition.eof"] = "true";
  properties["auto.offset.reset"] = "error";
  properties["queued.min.messages"] = std::to_string(std::min(allowance / 512 + 1, max_queued));
  properties["queued.max.messages.kbytes"] = std::to_string(std::min(allowance / 1024 + 1, max_queued_kbytes));
  properties.try_emplace("check.crcs", "true");
  // librdkafka unpacks all that it has fetched, so fetches are as small as it allows.
  properties.try_emplace("fetch.max.bytes", std::to_string(options.number_property("message.max.bytes", 1'000'000)));
  // A partition that starts must wait for the fetch under way.
  properties.try_emplace("fetch.wait.max.ms", "100");
  properties.try_emplace("fetch.error.backoff.ms", "100");
  if (loaded_version() >= library_version{2, 2, 0})
    properties.try_emplace("fetch.queue.backoff.ms", "10");
  return properties;
}

class fetch_client final : public fetcher, public login {
public:
  fetch_client(const settings& options, const fetch_limits& limits, std::shared_ptr<waker> wakeup)
      : login{options}, wakeup_{std::move(wakeup)}, properties_{fetcher_properties(options, limits.allowance)},
        fetch_buffer_{limits} {}

  fetch_client(const fetch_client&) = delete;
  fetch_client& operator=(const fetch_client&) = delete;

  ~fetch_client() override {
    for (const auto& source : started_)
      rd_kafka_consume_stop(topics_[source.topic].get(), source.partition);
  }

  expected<void> connect() {
    auto client = open(RD_KAFKA_CONSUMER, properties_, [this](rd_kafka_conf_t* conf) {
      rd_kafka_conf_interceptor_add_on_new(conf, "weir", add_interceptors, this);
    });
    if (!client)
      return fail(client.error());
    client_ = std::move(*client);
    queue_.reset(rd_kafka_queue_new(client_.get()));
    rd_kafka_queue_cb_event_enable(
        queue_.get(), [](rd_kafka_t*, void* wakeup) { static_cast<waker*>(wakeup)->wake_up(); }, wakeup_.get());
    return {};
  }

  void start(const topic_partition& source, offset from) override {
    auto& topic = topics_[source.topic];
    if (!topic)
      topic.reset(rd_kafka_topic_new(client_.get(), source.topic.c_str(), nullptr));
    if (topic && rd_kafka_consume_start_queue(topic.get(), source.partition, from.value, queue_.get()) == 0) {
      started_.insert(source);
      fetch_buffer_.epochs().validate(client_.get(), source, from);
    } else {
      failure_ = {errc::client_failed,
                  "cannot fetch " + to_string(source) + ": " + rd_kafka_err2str(rd_kafka_last_error())};
    }
  }

  void stop(const topic_partition& source) override {
    if (started_.erase(source) == 0)
      return;
    rd_kafka_consume_stop(topics_[source.topic].get(), source.partition); // It drops the queued records.
    if (const auto next = started_.lower_bound({source.topic, 0});
        next == started_.end() || next->topic != source.topic)
      topics_.erase(source.topic);
  }

  std::vector<fetched> take(std::size_t held, const fetch_demand& /*demand*/) override {
    auto taken = fetch_buffer_.drain(client_.get(), queue_.get(), held);
    if (!taken.empty())
      wake_brokers();
    return taken;
  }

  expected<void> serve() override {
    rd_kafka_poll(client_.get(), 0);
    if (const auto fatal = failure_ ? failure_ : fatal_error(client_.get()))
      return fail(*fatal);
    return {};
  }

  [[nodiscard]] offset known_end(const topic_partition& source) const override {
    std::int64_t low = -1;
    std::int64_t high = -1;
    if (started_.contains(source))
      rd_kafka_get_watermark_offsets(client_.get(), source.topic.c_str(), source.partition, &low, &high);
    return std::max(offset{high}, no_offset);
  }

  void add_figures(consumer_status& status) const override {
    status.counters.fetches += fetches_;
    status.counters.fetched_bytes += fetched_bytes_;
    status.gauges.connections += connections_;
  }

  [[nodiscard]] std::string connection_problem() const override { return last_problem().value_or(error{}).message; }

private:
  static rd_kafka_resp_err_t add_interceptors(rd_kafka_t* client, const rd_kafka_conf_t* /*conf*/, void* self,
                                              char* /*problem*/, std::size_t /*size*/) {
    const auto on_response = [](rd_kafka_t*, int, const char*, std::int32_t, std::int16_t api, std::int16_t,
                                std::int32_t, std::size_t size, std::int64_t, rd_kafka_resp_err_t code, void* opaque) {
      if (api == fetch_api && code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        auto& owner = *static_cast<fetch_client*>(opaque);
        ++owner.fetches_;
        owner.fetched_bytes_ += size;
        owner.clear_problem();
      }
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    };
    const auto on_state = [](rd_kafka_t*, std::int32_t, const char*, const char*, int, const char* state,
                             void* opaque) {
      static thread_local bool was_up = false; // Each connection has a thread of its own.
      const bool is_up = std::string_view{state} == "UP" || std::string_view{state} == "UPDATE";
      if (auto& count = static_cast<fetch_client*>(opaque)->connections_; std::exchange(was_up, is_up) != is_up)
        is_up ? ++count : --count;
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    };
    rd_kafka_interceptor_add_on_broker_state_change(client, "weir", on_state, self);
    rd_kafka_interceptor_add_on_response_received(client, "weir", on_response, self);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  /// Before 2.2, a broker thread that found the queue full sleeps for a second, however soon it empties. Setting the
  /// credentials, to what they are, is the one call that wakes them all.
  void wake_brokers() {
    if (loaded_version() >= library_version{2, 2, 0})
      return;
    const error_ptr ignored{rd_kafka_sasl_set_credentials(client_.get(), properties_["sasl.username"].c_str(),
                                                          properties_["sasl.password"].c_str())};
  }

  std::shared_ptr<waker> wakeup_;
  property_map properties_;
  std::set<topic_partition> started_;
  std::optional<error> failure_;
  std::atomic<std::uint64_t> fetches_ = 0;
  std::atomic<std::uint64_t> fetched_bytes_ = 0;
  std::atomic<std::uint64_t> connections_ = 0;
  fetch_buffer fetch_buffer_;
  client_ptr client_; // Its threads call back until it is destroyed, so it is destroyed before the fields above.
  queue_ptr queue_;
  std::map<std::string, topic_ptr> topics_;
};

} // namespace

expected<std::unique_ptr<fetcher>> make_librdkafka_fetcher(const settings& options, const fetch_limits& limits,
                                                           std::shared_ptr<waker> wakeup) {
  auto client = std::make_unique<fetch_client>(options, limits, std::move(wakeup));
  return client->connect().map([&] { return std::unique_ptr<fetcher>{std::move(client)}; });
}

} // namespace weir::detail::kafka
