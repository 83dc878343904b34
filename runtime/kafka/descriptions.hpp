// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/handles.hpp>

#include <chrono>
#include <map>
#include <utility>

/// Questions that librdkafka can ask from 2.3 on. Weir may have been built against an older one than it runs with, so
/// it looks the calls up at run time.
namespace weir::detail::kafka {

/// The host and port of each broker, by its id.
using broker_addresses = std::map<std::int32_t, std::pair<std::string, int>>;

/// Asks for the brokers and for no topic. Gives none if librdkafka is too old, or Kafka does not answer in time.
broker_addresses describe_brokers(rd_kafka_t* client, std::chrono::milliseconds timeout);

/// Adds to `ids` those that `broker` knows. It adds none, and succeeds, if librdkafka or Kafka is too old for ids.
rd_kafka_resp_err_t describe_topic_ids(rd_kafka_t* client, std::int32_t broker, const std::vector<std::string>& topics,
                                       std::chrono::milliseconds timeout, std::map<std::string, std::string>& ids);

} // namespace weir::detail::kafka
