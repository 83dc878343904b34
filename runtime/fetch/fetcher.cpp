// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/fetch/fetcher.hpp>

#include <weir/config/values.hpp>
#include <weir/runtime/fetch/fetch_buffer.hpp>
#include <weir/runtime/fetch/fetch_sizer.hpp>
#include <weir/runtime/kafka/login.hpp>
#include <weir/runtime/kafka/version.hpp>

#include <set>

namespace weir::detail::kafka {

namespace {

constexpr std::int16_t fetch_api = 1;
constexpr std::size_t max_queued = 10'000'000;
constexpr std::size_t max_queued_kbytes = 2'097'151;

/// Tuning goes beyond librdkafka's documented contract in three ways, so it is used only with versions whose source
/// allows them. It drains the fetch queue inside `on_request_sent`, where the broker thread holds no lock. It changes
/// two integers in the client's live configuration, which the broker thread reads anew for each fetch. And it relies
/// on a record's value pointing into the record batch that it came in.
bool allows_tuning(library_version version) {
  return version < library_version{2, 15, 0};
}

std::size_t size_property(const settings& options, const std::string& name, std::int64_t otherwise) {
  return static_cast<std::size_t>(parse_integer(options.property(name)).value_or(otherwise));
}

property_map fetcher_properties(const settings& options, std::size_t allowance, bool tuned) {
  auto properties = options.properties;
  properties["bootstrap.servers"] = options.bootstrap();
  properties["client.id"] = options.client_id;
  properties["enable.auto.commit"] = "false";
  properties["enable.auto.offset.store"] = "false";
  properties["enable.partition.eof"] = "true";
  properties["auto.offset.reset"] = "error";
  properties["queued.min.messages"] = std::to_string(tuned ? max_queued : std::min(allowance / 512 + 1, max_queued));
  properties["queued.max.messages.kbytes"] =
      std::to_string(tuned ? max_queued_kbytes : std::min(allowance / 1024 + 1, max_queued_kbytes));
  properties.try_emplace("check.crcs", "true");
  if (!tuned) // The least that librdkafka accepts.
    properties.try_emplace("fetch.max.bytes", std::to_string(size_property(options, "message.max.bytes", 1'000'000)));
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
      : login{options}, wakeup_{std::move(wakeup)}, is_tuned_{options.tuning && allows_tuning(loaded_version())},
        properties_{fetcher_properties(options, limits.allowance, is_tuned_)}, fetch_buffer_{limits, is_tuned_},
        sizer_{limits.allowance, size_property(options, "fetch.max.bytes", 52'428'800)} {}

  fetch_client(const fetch_client&) = delete;
  fetch_client& operator=(const fetch_client&) = delete;

  ~fetch_client() override {
    for (const auto& source : started_)
      rd_kafka_consume_stop(topics_[source.topic].get(), source.partition);
    const std::scoped_lock lock{drain_mutex_};
    queue_.reset();
  }

  expected<void> connect() {
    auto client = open(RD_KAFKA_CONSUMER, properties_, [this](rd_kafka_conf_t* conf) {
      rd_kafka_conf_interceptor_add_on_new(conf, "weir", add_interceptors, this);
    });
    if (!client)
      return fail(client.error());
    const std::scoped_lock lock{drain_mutex_};
    client_ = std::move(*client);
    queue_.reset(rd_kafka_queue_new(client_.get()));
    if (is_tuned_)
      throttle(false);
    else
      rd_kafka_queue_cb_event_enable(
          queue_.get(), [](rd_kafka_t*, void* wakeup) { static_cast<waker*>(wakeup)->wake_up(); }, wakeup_.get());
    return {};
  }

  void start(const topic_partition& source, offset from) override {
    auto& topic = topics_[source.topic];
    if (!topic)
      topic.reset(rd_kafka_topic_new(client_.get(), source.topic.c_str(), nullptr));
    const std::scoped_lock lock{drain_mutex_}; // No record may pass before its log is compared.
    if (topic && rd_kafka_consume_start_queue(topic.get(), source.partition, from.value, queue_.get()) == 0) {
      started_.insert(source);
      fetch_buffer_.epochs().validate(client_.get(), source, from);
    } else {
      failure_ = {errc::client_failed,
                  "cannot fetch " + to_string(source) + ": " + rd_kafka_err2str(rd_kafka_last_error())};
    }
    partitions_ = started_.size();
  }

  void stop(const topic_partition& source) override {
    if (started_.erase(source) == 0)
      return;
    partitions_ = started_.size();
    // From here librdkafka drops the partition's queued records. A drain under way may still hold some, so wait for it.
    rd_kafka_consume_stop(topics_[source.topic].get(), source.partition);
    const std::scoped_lock lock{drain_mutex_};
    fetch_buffer_.discard(source);
    if (const auto next = started_.lower_bound({source.topic, 0});
        next == started_.end() || next->topic != source.topic)
      topics_.erase(source.topic);
  }

  std::vector<fetched> take(std::size_t held) override {
    if (fetch_buffer_.set_held(held) && (!is_tuned_ || is_throttled_ || std::exchange(is_sweep_due_, false)))
      drain_here();
    return fetch_buffer_.take();
  }

  expected<void> serve() override {
    rd_kafka_poll(client_.get(), 0);
    // No request follows an error, or the last fetch before a partition stops. Then only the poller can drain.
    is_sweep_due_ = !has_drained_.exchange(false);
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
    // The size of the response that this broker thread has parsed, and not yet drained.
    static thread_local std::size_t response_size = 0;
    const auto on_response = [](rd_kafka_t*, int, const char*, std::int32_t, std::int16_t api, std::int16_t,
                                std::int32_t, std::size_t size, std::int64_t, rd_kafka_resp_err_t code, void* opaque) {
      if (api == fetch_api && code == RD_KAFKA_RESP_ERR_NO_ERROR) {
        response_size = size;
        auto& owner = *static_cast<fetch_client*>(opaque);
        ++owner.fetches_;
        owner.fetched_bytes_ += size;
        owner.clear_problem();
      }
      return RD_KAFKA_RESP_ERR_NO_ERROR;
    };
    const auto on_request = [](rd_kafka_t*, int, const char*, std::int32_t, std::int16_t api, std::int16_t,
                               std::int32_t, std::size_t, void* opaque) {
      if (api == fetch_api)
        static_cast<fetch_client*>(opaque)->drain_on_broker_thread(std::exchange(response_size, 0));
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
    if (static_cast<fetch_client*>(self)->is_tuned_)
      rd_kafka_interceptor_add_on_request_sent(client, "weir", on_request, self);
    return RD_KAFKA_RESP_ERR_NO_ERROR;
  }

  /// librdkafka allocates once for each record. Freeing on the same thread, while Kafka serves the next fetch, keeps
  /// two cores from fighting over the allocator's lock and the records' cache lines.
  void drain_on_broker_thread(std::size_t response_size) {
    const std::scoped_lock lock{drain_mutex_};
    if (!queue_)
      return;
    has_drained_ = true;
    const auto fetch_result = fetch_buffer_.drain(client_.get(), queue_.get());
    footprint_ += fetch_result.footprint;
    sizer_.borrow(partitions_, fetch_result.room, connections_);
    if (!fetch_result.is_full() || is_throttled_)
      sizer_.observe(response_size, std::exchange(footprint_, 0));
    throttle(fetch_result.is_full() || is_throttled_);
    if (fetch_result.has_items || fetch_result.is_full())
      wakeup_->wake_up();
  }

  void drain_here() {
    const std::scoped_lock lock{drain_mutex_};
    const auto fetch_result = fetch_buffer_.drain(client_.get(), queue_.get());
    const bool was_throttled = is_throttled_;
    footprint_ += fetch_result.footprint;
    if (is_tuned_)
      throttle(fetch_result.is_full());
    if (is_tuned_ ? was_throttled && !fetch_result.is_full() : fetch_result.footprint > 0)
      wake_brokers();
  }

  /// While throttled, librdkafka starts no fetch as long as its queue holds anything. The queue looks empty during a
  /// drain, so a fetch may slip through; it is kept small, or those could add up faster than the receivers take them.
  void throttle(bool on) {
    if (is_throttled_.exchange(on) != on)
      set_live("queued.min.messages", on ? 1 : max_queued);
    if (const auto limit = on ? fetch_sizer::min : sizer_.limit(); std::exchange(fetch_limit_, limit) != limit)
      set_live("fetch.max.bytes", limit);
  }

  void set_live(const char* name, std::size_t value) {
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): see allows_tuning.
    auto* conf = const_cast<rd_kafka_conf_t*>(rd_kafka_conf(client_.get()));
    rd_kafka_conf_set(conf, name, std::to_string(value).c_str(), nullptr, 0);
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
  bool is_tuned_;
  property_map properties_;
  std::set<topic_partition> started_;
  std::optional<error> failure_;
  bool is_sweep_due_ = false;
  std::atomic<std::uint64_t> fetches_ = 0;
  std::atomic<std::uint64_t> fetched_bytes_ = 0;
  std::atomic<std::uint64_t> connections_ = 0;
  std::atomic<std::size_t> partitions_ = 0; ///< The size of `started_`, for the broker threads.
  std::atomic<bool> has_drained_ = false;
  std::atomic<bool> is_throttled_ = false;

  std::mutex drain_mutex_;
  fetch_buffer fetch_buffer_;
  fetch_sizer sizer_;
  std::size_t fetch_limit_ = 0;
  std::size_t footprint_ = 0; ///< The bytes drained since the sizer last saw a response.
  client_ptr client_; // Its threads call back until it is destroyed, so it is destroyed before the fields above.
  queue_ptr queue_;
  std::map<std::string, topic_ptr> topics_;
};

} // namespace

expected<std::unique_ptr<fetcher>> fetcher::make(const settings& options, const fetch_limits& limits,
                                                 std::shared_ptr<waker> wakeup) {
  auto client = std::make_unique<fetch_client>(options, limits, std::move(wakeup));
  return client->connect().map([&] { return std::unique_ptr<fetcher>{std::move(client)}; });
}

} // namespace weir::detail::kafka
