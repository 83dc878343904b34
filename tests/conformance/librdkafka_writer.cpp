// SPDX-License-Identifier: Apache-2.0
#include "writer.hpp"

namespace weir::test {

namespace {

class librdkafka_writer final : public writer {
public:
  explicit librdkafka_writer(std::string brokers) : brokers_{std::move(brokers)} {}

  void open(const std::string& producer, const std::string& codec, bool is_transactional) override {
    property_map properties{{"bootstrap.servers", brokers_},
                            {"compression.type", codec},
                            {"enable.idempotence", "true"},
                            {"linger.ms", "30000"}, // Only the flush sends a batch.
                            {"log_level", "2"},
                            {"message.max.bytes", "16000000"},
                            {"retry.backoff.ms", "10"}};
    if (is_transactional)
      properties["transactional.id"] = producer;
    auto conf = must(detail::kafka::make_conf(properties));
    rd_kafka_conf_set_opaque(conf.get(), &failure_);
    rd_kafka_conf_set_dr_msg_cb(conf.get(), [](rd_kafka_t*, const rd_kafka_message_t* message, void* failure) {
      if (message->err != RD_KAFKA_RESP_ERR_NO_ERROR)
        *static_cast<rd_kafka_resp_err_t*>(failure) = message->err;
    });
    const auto& client = producers_[producer] = must(detail::kafka::make_client(RD_KAFKA_PRODUCER, std::move(conf)));
    // A request makes it connect at once, and not at its next timer.
    const rd_kafka_metadata_t* brokers = nullptr;
    check(rd_kafka_metadata(client.get(), 0, nullptr, &brokers, timeout));
    rd_kafka_metadata_destroy(brokers);
    if (is_transactional)
      check(rd_kafka_init_transactions(client.get(), timeout));
  }

  void write(const std::string& producer, const std::string& topic, const std::vector<input>& records) override {
    auto* client = producers_.at(producer).get();
    for (const auto& record : records)
      send(client, topic, record);
    check(rd_kafka_flush(client, timeout));
    check(failure_);
  }

  void begin(const std::string& producer) override { check(rd_kafka_begin_transaction(producers_.at(producer).get())); }

  void end(const std::string& producer, bool commit) override {
    auto* client = producers_.at(producer).get();
    check(commit ? rd_kafka_commit_transaction(client, -1) : rd_kafka_abort_transaction(client, -1));
  }

private:
  static constexpr int timeout = 60'000;

  static void send(rd_kafka_t* client, const std::string& topic, input record) {
    auto* headers = rd_kafka_headers_new(record.headers.size());
    for (const auto& [name, value] : record.headers)
      rd_kafka_header_add(headers, name.data(), std::ssize(name), value ? value->data() : nullptr,
                          value ? std::ssize(*value) : 0);
    const auto bytes = [](rd_kafka_vtype_t type, std::optional<std::string>& text) {
      return rd_kafka_vu_t{type, {.mem = {text ? text->data() : nullptr, text ? text->size() : 0}}};
    };
    const std::array parts{rd_kafka_vu_t{RD_KAFKA_VTYPE_TOPIC, {.cstr = topic.c_str()}},
                           rd_kafka_vu_t{RD_KAFKA_VTYPE_PARTITION, {.i32 = 0}},
                           rd_kafka_vu_t{RD_KAFKA_VTYPE_MSGFLAGS, {.i = RD_KAFKA_MSG_F_COPY}},
                           rd_kafka_vu_t{RD_KAFKA_VTYPE_TIMESTAMP, {.i64 = record.timestamp}},
                           rd_kafka_vu_t{RD_KAFKA_VTYPE_HEADERS, {.headers = headers}},
                           bytes(RD_KAFKA_VTYPE_KEY, record.key),
                           bytes(RD_KAFKA_VTYPE_VALUE, record.value)};
    check(rd_kafka_produceva(client, parts.data(), parts.size()));
  }

  static void check(rd_kafka_resp_err_t code) {
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
      throw std::runtime_error{rd_kafka_err2str(code)};
  }

  static void check(rd_kafka_error_t* raw) {
    if (const detail::kafka::error_ptr problem{raw})
      throw std::runtime_error{rd_kafka_error_string(raw)};
  }

  std::string brokers_;
  rd_kafka_resp_err_t failure_ = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::map<std::string, detail::kafka::client_ptr> producers_;
};

} // namespace

std::unique_ptr<writer> make_librdkafka_writer(const std::string& brokers) {
  return std::make_unique<librdkafka_writer>(brokers);
}

} // namespace weir::test
