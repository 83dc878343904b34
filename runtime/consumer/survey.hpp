// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/cluster.hpp>

namespace weir::detail {

/// The partitions that a selection has of these topics.
partition_list select_partitions(const selection& reads, const kafka::topic_map& topics);

/// Fails if the topic is there, and has too few partitions for the buckets.
expected<void> check_layout(const bucket_shares& buckets, const std::string& topic, const kafka::topic_layout& found);

/// Asks Kafka what a `start_plan` needs to know about `reads`. Fails for an unreachable broker, or an unknown topic or
/// partition.
expected<survey> take_survey(const settings& options, const selection& reads, const kafka::cluster& cluster);

} // namespace weir::detail
