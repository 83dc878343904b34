// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/sender.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/kafka/login.hpp>
#include <weir/runtime/priority/bucket_partitioner.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::kafka {

namespace {

errc kind_of(rd_kafka_resp_err_t code) {
  switch (code) {
    case RD_KAFKA_RESP_ERR_MSG_SIZE_TOO_LARGE:
    case RD_KAFKA_RESP_ERR_RECORD_LIST_TOO_LARGE:
      return errc::record_too_large;
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS:
    case RD_KAFKA_RESP_ERR_NOT_ENOUGH_REPLICAS_AFTER_APPEND:
      return errc::too_few_replicas;
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TRANSACTIONAL_ID_AUTHORIZATION_FAILED:
      return errc::denied;
    case RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART:
    case RD_KAFKA_RESP_ERR__UNKNOWN_TOPIC:
      return errc::unknown_topic;
    case RD_KAFKA_RESP_ERR__UNKNOWN_PARTITION:
      return errc::unknown_partition;
    case RD_KAFKA_RESP_ERR__MSG_TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE:
    case RD_KAFKA_RESP_ERR_REQUEST_TIMED_OUT:
      return errc::timed_out;
    case RD_KAFKA_RESP_ERR__TRANSPORT:
    case RD_KAFKA_RESP_ERR_NOT_LEADER_FOR_PARTITION:
      return errc::unreachable;
    case RD_KAFKA_RESP_ERR__QUEUE_FULL:
    case RD_KAFKA_RESP_ERR__PURGE_QUEUE:
    case RD_KAFKA_RESP_ERR__PURGE_INFLIGHT:
    case RD_KAFKA_RESP_ERR__STATE: // The transaction has failed, and an earlier record has the cause.
    case RD_KAFKA_RESP_ERR__FATAL:
      return errc::try_later;
    case RD_KAFKA_RESP_ERR__FENCED: // Also when the transaction has timed out.
    case RD_KAFKA_RESP_ERR_PRODUCER_FENCED:
    case RD_KAFKA_RESP_ERR_INVALID_PRODUCER_EPOCH:
    case RD_KAFKA_RESP_ERR_INVALID_TXN_STATE:
      return errc::fenced;
    case RD_KAFKA_RESP_ERR_INVALID_TRANSACTION_TIMEOUT:
      return errc::invalid_option;
    default:
      return errc::client_failed;
  }
}

error delivery_error(rd_kafka_resp_err_t code) {
  const auto kind = kind_of(code);
  return {kind,
          std::string{rd_kafka_err2str(code)} +
              (kind == errc::record_too_large ? "; see message.max.bytes, and the topic's max.message.bytes" : "")};
}

expected<void> outcome_of(rd_kafka_error_t* raw, const char* doing) {
  const error_ptr problem{raw};
  if (!problem)
    return {};
  return fail(rd_kafka_error_is_retriable(raw) != 0 ? errc::timed_out : kind_of(rd_kafka_error_code(raw)),
              printable(fmt::format("cannot {}: {}", doing, rd_kafka_error_string(raw))));
}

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
  produce_client(const producer_settings& options, std::shared_ptr<doorbell> bell)
      : login{options.connection}, bell_{std::move(bell)}, memo_{options.connection.memo},
        partition_by_{choose_partitioner(options)} {}

  expected<void> connect(const settings& connection) {
    auto properties = connection.properties;
    properties["bootstrap.servers"] = connection.bootstrap();
    if (partition_by_)
      properties["sticky.partitioning.linger.ms"] = "0"; // Or librdkafka would place null keys itself.
    const auto prepare = [this](rd_kafka_conf_t* conf) {
      rd_kafka_conf_set_events(conf, RD_KAFKA_EVENT_DR);
      if (partition_by_) // The properties have made the default configuration of topics.
        set_partitioner(rd_kafka_conf_get_default_topic_conf(conf));
    };
    return open(RD_KAFKA_PRODUCER, std::move(properties), prepare).map([this](client_ptr client) {
      client_ = std::move(client);
      queue_.reset(rd_kafka_queue_get_main(client_.get()));
      rd_kafka_queue_cb_event_enable(
          queue_.get(), [](rd_kafka_t*, void* bell) { static_cast<doorbell*>(bell)->ring(); }, bell_.get());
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
        topic != nullptr && next.partition == any_partition && raw.timestamp < 0 && raw.headers.empty();
    if (!is_plain || topic != row_topic_)
      dispatch();
    if (is_plain) {
      row_topic_ = topic;
      // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): as above.
      row_.push_back({{}, nullptr, any_partition, value, size, const_cast<char*>(key.data()), key.size(), 0, &slot});
    } else if (const auto code = topic ? send_in_full(topic, next, value, slot) : RD_KAFKA_RESP_ERR_TOPIC_EXCEPTION) {
      slot.fill(fail(delivery_error(code)));
    }
  }

  /// One call reads the clocks and locks the topic once for all.
  void dispatch() override {
    if (row_.empty())
      return;
    rd_kafka_produce_batch(row_topic_, RD_KAFKA_PARTITION_UA, 0, row_.data(), static_cast<int>(row_.size()));
    for (const auto& next : row_)
      if (next.err != RD_KAFKA_RESP_ERR_NO_ERROR)
        static_cast<delivery_slot*>(next._private)->fill(fail(delivery_error(next.err)));
    row_.clear();
  }

  expected<void> poll() override {
    while (const event_ptr event{rd_kafka_queue_poll(queue_.get(), 0)}) {
      if (rd_kafka_event_type(event.get()) != RD_KAFKA_EVENT_DR)
        continue;
      while (const auto* message = rd_kafka_event_message_next(event.get())) {
        auto& slot = *static_cast<delivery_slot*>(message->_private);
        if (message->err == RD_KAFKA_RESP_ERR_NO_ERROR)
          slot.fill(delivered{message->partition, std::max(offset{message->offset}, no_offset)});
        else
          slot.fill(fail(delivery_error(message->err)));
      }
    }
    const auto fatal = fatal_error(client_.get());
    return fatal ? fail(*fatal) : expected<void>{};
  }

  void purge() override { rd_kafka_purge(client_.get(), RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT); }

  expected<void> transact(const transaction_step& step, const std::string& group) override {
    auto* const client = client_.get();
    const auto timeout = to_timeout(step.timeout);
    if (step.action == transaction_action::offer) {
      // It has no generation, so a rebalance does not fail it. The store is what fences a former owner.
      const std::unique_ptr<rd_kafka_consumer_group_metadata_t, destroyer<rd_kafka_consumer_group_metadata_destroy>>
          metadata{rd_kafka_consumer_group_metadata_new(group.c_str())};
      return outcome_of(
          rd_kafka_send_offsets_to_transaction(client, make_commit_list(step.offsets).get(), metadata.get(), timeout),
          "add the offsets to the transaction");
    }
    const auto ended = step.action == transaction_action::open
                           ? outcome_of(rd_kafka_init_transactions(client, timeout), "start transactions")
                           : outcome_of(rd_kafka_commit_transaction(client, timeout), "commit the transaction");
    return ended.and_then([client] { return outcome_of(rd_kafka_begin_transaction(client), "begin a transaction"); });
  }

  void abort(milliseconds timeout) override {
    const error_ptr ignored{rd_kafka_abort_transaction(client_.get(), to_timeout(timeout))};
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
    const auto code =
        rd_kafka_producev(client_.get(), RD_KAFKA_VTYPE_RKT, topic, RD_KAFKA_VTYPE_PARTITION, next.partition,
                          RD_KAFKA_VTYPE_VALUE, static_cast<void*>(value), raw.value.value_or("").size(),
                          RD_KAFKA_VTYPE_KEY, static_cast<const void*>(key.data()), key.size(),
                          RD_KAFKA_VTYPE_TIMESTAMP, std::max<std::int64_t>(raw.timestamp, 0), RD_KAFKA_VTYPE_HEADERS,
                          headers, RD_KAFKA_VTYPE_OPAQUE, static_cast<void*>(&slot), RD_KAFKA_VTYPE_END);
    // NOLINTEND(cppcoreguidelines-pro-type-vararg)
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR && headers) // Only a record that is queued owns them.
      rd_kafka_headers_destroy(headers);
    return code;
  }

  std::shared_ptr<doorbell> bell_;
  std::shared_ptr<cluster_memo> memo_;
  partition_function partition_by_;
  std::vector<header> headers_;
  std::vector<rd_kafka_message_t> row_; ///< Records of `row_topic_` that wait for `dispatch`.
  rd_kafka_topic_t* row_topic_ = nullptr;
  client_ptr client_; // Its threads call back until it is destroyed, so it goes before the members above.
  queue_ptr queue_;
  std::map<std::string, topic_ptr, std::less<>> topics_;
};

} // namespace

expected<std::shared_ptr<sender>> sender::make(const producer_settings& options, std::shared_ptr<doorbell> bell) {
  auto client = std::make_shared<produce_client>(options, std::move(bell));
  if (const auto connected = client->connect(options.connection); !connected)
    return fail(connected.error());
  return client;
}

} // namespace weir::detail::kafka
