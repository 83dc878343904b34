// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/protocol/finding.hpp>
#include <weir/runtime/kafka/cluster.hpp>

namespace weir::detail {

/// Examines the brokers and topics of the settings. Fails only if librdkafka refuses the settings. Whatever else is
/// wrong is a finding.
expected<std::vector<finding>> examine(const settings& options);

/// Gives the findings about one topic's partitions. `min_in_sync` is the topic's `min.insync.replicas`.
std::vector<finding> judge_topic(const std::string& name, const kafka::topic_layout& layout, std::int64_t min_in_sync);

} // namespace weir::detail
