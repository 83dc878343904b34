// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>

#include <cstdint>
#include <optional>
#include <string>

struct rd_kafka_s;

namespace weir::detail::kafka {

/// The settings of a topic by which a broker refuses records.
struct topic_config {
  std::int64_t max_batch_bytes = 0;
  bool needs_keys = false;
  milliseconds max_past = milliseconds::max(); ///< How far a timestamp may be from the broker's time.
  milliseconds max_future = milliseconds::max();
};

/// Asks Kafka for a topic's limits, and blocks. Gives nothing without a timely answer, or the right DescribeConfigs.
std::optional<topic_config> read_topic_config(rd_kafka_s* client, const std::string& topic, milliseconds timeout);

} // namespace weir::detail::kafka
