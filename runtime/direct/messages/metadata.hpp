// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/direct/messages/api.hpp>
#include <weir/runtime/network/address.hpp>

#include <vector>

namespace weir::detail::direct {

struct metadata_response {
  struct partition {
    std::int32_t index = 0;
    std::int32_t leader = no_broker;
    std::int32_t leader_epoch = no_epoch; ///< Unknown before version 9, whose epochs may be stale.
  };

  struct topic {
    kafka_error code = kafka_error::none;
    std::string name;
    topic_id id{};
    std::vector<partition> partitions;
  };

  std::int32_t throttle_ms = 0;
  std::map<std::int32_t, host_port> brokers;
  std::string cluster_id;
  std::vector<topic> topics;
  kafka_error code = kafka_error::none;
};

/// Asks for topics by name, and never creates one.
request metadata_request(std::int16_t version, const std::vector<std::string>& topics);

/// Refuses more than `max_topics` topics.
expected<metadata_response> parse_metadata(std::int16_t version, std::string_view body, std::size_t max_topics);

} // namespace weir::detail::direct
