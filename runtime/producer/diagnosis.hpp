// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/producer_settings.hpp>
#include <weir/runtime/kafka/cluster.hpp>

namespace weir::detail {

/// Why records for a target time out, if Kafka can say. librdkafka tries again until the timeout, and then reports only
/// that. The partition may be `any_partition`. It blocks.
std::optional<error> diagnose_timeout(const kafka::cluster& cluster, const topic_partition& target);

/// How long brokers may need to hear of a new topic.
inline constexpr milliseconds new_topic_delay{1000};

/// Fails for a topic that is denied, or still missing after `missing_timeout`. It blocks.
expected<kafka::topic_map> require_topics(const kafka::cluster& cluster, const std::set<std::string>& topics,
                                          milliseconds missing_timeout = new_topic_delay);

/// Like `require_topics`, for a producer's topic. It waits longer for a topic that the broker may create, and its error
/// says what to do.
expected<void> require_writable(const kafka::cluster& cluster, const std::string& topic, const settings& connection,
                                milliseconds missing_timeout = new_topic_delay);

/// Fails unless each of the producer's buckets gets a partition.
expected<void> require_buckets(const kafka::cluster& cluster, const producer_settings& options);

} // namespace weir::detail
