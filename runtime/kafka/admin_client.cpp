// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/admin_client.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail::kafka {

admin_request::admin_request(rd_kafka_t* client, milliseconds timeout)
    : options_{rd_kafka_AdminOptions_new(client, RD_KAFKA_ADMIN_OP_ANY)}, queue_{rd_kafka_queue_new(client)} {
  rd_kafka_AdminOptions_set_request_timeout(options_.get(), to_timeout(timeout), nullptr, 0);
}

rd_kafka_resp_err_t admin_request::await() {
  while (!answer_)
    answer_.reset(rd_kafka_queue_poll(queue_.get(), -1));
  return rd_kafka_event_error(answer_.get());
}

admin_client::admin_client(const settings& options)
    : login{options}, timeout_{options.broker_timeout}, memo_{options.memo} {}

expected<void> admin_client::connect(const settings& options, const std::string& group) {
  auto properties = options.properties;
  properties["bootstrap.servers"] = options.bootstrap();
  properties["client.id"] = options.client_id;
  properties["allow.auto.create.topics"] = "false";
  properties["enable.auto.commit"] = "false";
  properties["isolation.level"] = "read_uncommitted";
  if (!group.empty())
    properties["group.id"] = group;
  return open(RD_KAFKA_CONSUMER, std::move(properties), [](rd_kafka_conf_t*) {}).and_then([this](client_ptr client) {
    client_ = std::move(client);
    return cluster().reach({.topics = {"__consumer_offsets"}}).map([](const broker_list&) {});
  });
}

error admin_client::explain(rd_kafka_resp_err_t code, std::string_view doing, std::string_view right) const {
  const auto because = [doing](errc kind, std::string_view reason) {
    return error{kind, fmt::format("cannot {}: {}", doing, reason)};
  };
  switch (code) {
    case RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED:
    case RD_KAFKA_RESP_ERR_CLUSTER_AUTHORIZATION_FAILED:
      return because(errc::denied, fmt::format("Kafka denies this user {} ({})", right, rd_kafka_err2str(code)));
    case RD_KAFKA_RESP_ERR_COORDINATOR_LOAD_IN_PROGRESS:
    case RD_KAFKA_RESP_ERR_COORDINATOR_NOT_AVAILABLE:
    case RD_KAFKA_RESP_ERR_NOT_COORDINATOR:
    case RD_KAFKA_RESP_ERR_NOT_CONTROLLER:
    case RD_KAFKA_RESP_ERR__TRANSPORT:
      return because(errc::try_later, rd_kafka_err2str(code));
    case RD_KAFKA_RESP_ERR__TIMED_OUT:
    case RD_KAFKA_RESP_ERR__TIMED_OUT_QUEUE: {
      const auto problem = last_problem();
      return because(errc::unreachable, fmt::format("Kafka did not answer within {}{}", format_duration(timeout_),
                                                    problem ? ": " + problem->message : ""));
    }
    default:
      return because(errc::client_failed, rd_kafka_err2str(code));
  }
}

admin::admin(settings options) : options_{std::move(options)} {}

admin::~admin() = default;

} // namespace weir::detail::kafka
