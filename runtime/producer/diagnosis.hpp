// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/producer_settings.hpp>
#include <weir/runtime/kafka/cluster.hpp>

namespace weir::detail {

/// Why records for a target time out, if Kafka can say. librdkafka tries again until the timeout, and then reports only
/// that. The partition may be `any_partition`. It blocks.
std::optional<error> diagnose_timeout(const kafka::cluster& cluster, const topic_partition& target);

/// Fails for a topic that is missing or denied. It blocks.
expected<kafka::topic_map> require_topics(const kafka::cluster& cluster, const std::set<std::string>& topics);

/// Fails unless each of the producer's buckets gets a partition.
expected<void> require_buckets(const kafka::cluster& cluster, const producer_settings& options);

} // namespace weir::detail
