// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/sender.hpp>

#include <weir/runtime/kafka/bucket_partitioner.hpp>
#include <weir/runtime/kafka/login.hpp>
#include <weir/runtime/kafka/produce_errors.hpp>
#include <weir/runtime/kafka/transactions.hpp>

namespace weir::detail::kafka {

namespace {

/// Brokers close the connection on a request of more than 100 MiB. Below that, the topic decides.
constexpr const char* default_max_record_bytes = "100000000";

partition_function make_partitioner(const producer_settings& options) {
  if (options.partition_by)
    return options.partition_by;
  if (options.partitioner == partitioner::round_robin)
    return [next = std::make_shared<std::atomic<std::uint32_t>>()](auto, auto, std::int32_t count) {
      return static_cast<std::int32_t>((*next)++ % static_cast<std::uint32_t>(count));
    };
  const milliseconds linger{parse_integer(options.connection.property("queue.buffering.max.ms")).value_or(5)};
  return [stay = std::max(2 * linger, milliseconds{10}), hashes = options.partitioner != partitioner::sticky](
             auto, std::optional<std::string_view> key, std::int32_t count) {
    if (hashes && key)
      return rd_kafka_msg_partitioner_murmur2(nullptr, key->data(), key->size(), count, nullptr, nullptr);
    return static_cast<std::int32_t>(std::chrono::steady_clock::now().time_since_epoch() / stay % count);
  };
}

/// Null for plain key hashing, which librdkafka does itself.
partition_function choose_partitioner(const producer_settings& options) {
  if (!options.buckets.empty())
    return partition_by_bucket(options, [&options] { return make_partitioner(options); });
  const bool is_plain =
      options.partitioner == partitioner::key_hash || options.partitioner == partitioner::explicit_only;
  return is_plain && !options.partition_by ? partition_function{} : make_partitioner(options);
}

class produce_client final : public sender, public login {
public:
  produce_client(const producer_settings& options, std::shared_ptr<waker> wakeup)
      : login{options.connection}, wakeup_{std::move(wakeup)}, memo_{options.connection.memo},
        partition_by_{choose_partitioner(options)} {}

  expected<void> connect(const settings& connection) {
    auto properties = connection.properties;
    properties["bootstrap.servers"] = connection.bootstrap();
    properties.try_emplace("message.max.bytes", default_max_record_bytes);
    if (const auto id = properties.find("transactional.id"); id != properties.end())
      transactions_.emplace(id->second);
    if (partition_by_)
      properties["sticky.partitioning.linger.ms"] = "0"; // Or librdkafka would place null keys itself.
    const auto prepare = [this](rd_kafka_conf_t* conf) {
      rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_DR);
      if (transactions_)
        transactions_->install(conf);
      if (partition_by_) // The properties have made the default configuration of topics.
        set_partitioner(rd_kafka_conf_get_default_topic_conf(conf));
    };
    return open(RD_KAFKA_PRODUCER, std::move(properties), prepare).map([this](client_ptr client) {
      client_ = std::move(client);
      queue_.reset(rd_kafka_queue_get_main(client_.get()));
      rd_kafka_queue_cb_event_enable(
          queue_.get(), [](rd_kafka_t*, void* wakeup) { static_cast<waker*>(wakeup)->wake_up(); }, wakeup_.get());
    });
  }

  void send(const addressed_record& next, delivery_slot& slot) override {
    auto* const topic = topic_named(next.topic);
    const auto& raw = next.bytes;
    const auto key = raw.key.value_or(std::string_view{});
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): without a flag that says so, it is only read.
    auto* const value = const_cast<char*>(raw.value ? raw.value->data() : nullptr);
    const auto size = raw.value.value_or("").size();
    const bool is_plain =
        topic != nullptr && next.partition == any_partition && raw.timestamp == -1 && raw.headers.empty();
    if (!is_plain || topic != row_topic_)
      dispatch();
    if (is_plain) {
      row_topic_ = topic;
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): as above.
      row_.push_back({{}, nullptr, any_partition, value, size, const_cast<char*>(key.data()), key.size(), 0, &slot});
    } else if (const auto code = topic ? send_in_full(topic, next, value, slot) : RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION) {
      slot.refuse(produce_error(code), true);
    }
  }

  /// One call reads the clocks and locks the topic once for all.
  void dispatch() override {
    if (row_.empty())
      return;
    rd_kafka_produce_batch(row_topic_, RD_KAFKA_PARTITION_UA, 0, row_.data(), static_cast<int>(row_.size()));
    for (const auto& next : row_)
      if (next.err != RD_KAFKA_RESP_ERR_NO_ERROR)
        static_cast<delivery_slot*>(next._private)->refuse(produce_error(next.err), true);
    row_.clear();
  }

  expected<void> poll() override {
    while (const event_ptr event{rd_kafka_queue_poll(queue_.get(), 0)}) {
      if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_DR)
        continue;
      const bool is_alone = rd_kafka_event_message_count(event.get()) == 1; // An event reports one batch.
      while (const auto* message = rd_kafka_event_message_next(event.get())) {
        auto& slot = *static_cast<delivery_slot*>(message->_private);
        if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR)
          slot.confirm({message->partition, std::max(offset{message->offset}, no_offset)});
        else
          slot.refuse(produce_error(message->err), is_alone);
      }
    }
    const auto fatal = fatal_error(client_.get());
    return fatal ? fail(*fatal) : expected<void>{};
  }

  void purge() override { rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT); }

  std::optional<error> denial() override {
    const auto fatal = rd_kafka_fatal_error(client_.get(), nullptr, 0);
    auto cause = transactions_ ? transactions_->failure(client_.get()) : produce_error(fatal);
    return cause && cause->code == errc::denied ? cause : std::nullopt;
  }

  expected<void> transact(const transaction_step& step, const std::string& group) override {
    return transactions_ ? transactions_->run(client_.get(), step, group) : expected<void>{};
  }

  void abort(milliseconds timeout) override {
    const error_ptr ignored{rd_kafka_abort_transaction(client_.get(), to_timeout(timeout))};
  }

  std::optional<topic_config> config_of(const std::string& topic, milliseconds timeout) override {
    return read_topic_config(client_.get(), topic, timeout);
  }

  kafka::cluster cluster(milliseconds timeout) override { return {client_.get(), *this, *memo_, timeout}; }

private:
  void set_partitioner(rd_kafka_topic_conf_t* conf) {
    rd_kafka_topic_conf_set_opaque(conf, this);
    rd_kafka_topic_conf_set_partitioner_cb(
        conf,
        [](const rd_kafka_topic_t* topic, const void* key, std::size_t size, std::int32_t count, void* self,
           void*) -> std::int32_t {
          try {
            const auto bytes =
                key ? std::optional{std::string_view{static_cast<const char*>(key), size}} : std::nullopt;
            const auto chosen =
                static_cast<produce_client*>(self)->partition_by_(rd_kafka_topic_name(topic), bytes, count);
            return chosen < 0 ? count : chosen;
          } catch (...) {
            return count; // The record fails, for its unknown partition.
          }
        });
  }

  rd_kafka_topic_t* topic_named(std::string_view name) {
    auto found = topics_.find(name);
    if (found == topics_.end())
      found = topics_.emplace(name, rd_kafka_topic_new(client_.get(), std::string{name}.c_str(), nullptr)).first;
    return found->second.get();
  }

  /// librdkafka takes 0 for the time of sending, and has no way to say 0 itself.
  std::int64_t timestamp_for(std::int64_t given) {
    if (given != 0)
      return given == -1 ? 0 : given;
    if (!std::exchange(has_seen_timestamp_zero_, true))
      log().warn("librdkafka cannot send the timestamp 0, so records that have it get the timestamp 1");
    return 1;
  }

  rd_kafka_resp_err_t send_in_full(rd_kafka_topic_t* topic, const addressed_record& next, char* value,
                                   delivery_slot& slot) {
    const auto& raw = next.bytes;
    const auto key = raw.key.value_or(std::string_view{});
    unpack_headers(raw.headers, headers_);
    auto* const headers = headers_.empty() ? nullptr : rd_kafka_headers_new(headers_.size());
    for (const auto& [name, bytes] : headers_)
      rd_kafka_header_add(headers, name.data(), std::ssize(name), bytes ? bytes->data() : nullptr,
                          bytes ? std::ssize(*bytes) : 0);
    // NOLINTBEGIN(cppcoreguidelines-pro-type-vararg): librdkafka's macros for these cast in C's style.
    const auto code = rd_kafka_producev(
        client_.get(), RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_PARTITION, next.partition, RD_KAFKA_VTYPE_VALUE,
        static_cast<void*>(value), raw.value.value_or("").size(), RD_KAFKA_VTYPE_KEY,
        static_cast<const void*>(key.data()), key.size(), RD_KAFKA_VTYPE_TIMESTAMP, timestamp_for(raw.timestamp),
        RD_KAFKA_VTYPE_HEADERS, headers, RD_KAFKA_VTYPE_OPAQUE, static_cast<void*>(&slot), RD_KAFKA_VTYPE_END);
    // NOLINTEND(cppcoreguidelines-pro-type-vararg)
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && headers) // Only a record that is queued owns them.
      rd_kafka_headers_destroy(headers);
    return code;
  }

  std::shared_ptr<waker> wakeup_;
  std::shared_ptr<cluster_memo> memo_;
  partition_function partition_by_;
  std::vector<header> headers_;
  std::vector<rd_kafka_message_t> row_; ///< Records of `row_topic_` that wait for `dispatch`.
  rd_kafka_topic_t* row_topic_ = nullptr;
  bool has_seen_timestamp_zero_ = false;
  std::optional<transactions> transactions_;
  client_ptr client_; // Its threads call back until it is destroyed, so it is destroyed before the fields above.
  queue_ptr queue_;
  std::map<std::string, topic_ptr, std::less<>> topics_;
};

} // namespace

expected<std::shared_ptr<sender>> sender::make(const producer_settings& options, std::shared_ptr<waker> wakeup) {
  auto client = std::make_shared<produce_client>(options, std::move(wakeup));
  if (const auto connected = client->connect(options.connection); !connected)
    return fail(connected.error());
  return client;
}

} // namespace weir::detail::kafka
