// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/cluster.hpp>
#include <weir/runtime/offsets/start_plan.hpp>

namespace weir::detail {

/// The partitions that a selection has of these topics.
partition_list select_partitions(const selection& reads, const kafka::topic_map& topics);

/// Asks Kafka what a `start_plan` needs to know about `reads`. Fails for an unreachable broker, or an unknown topic or
/// partition.
expected<cluster_snapshot> take_cluster_snapshot(const settings& options, const selection& reads,
                                                 const kafka::cluster& cluster);

} // namespace weir::detail
