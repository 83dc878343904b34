// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/protocol/finding.hpp>
#include <weir/runtime/kafka/cluster.hpp>

namespace weir::detail {

/// Tries whether the user may read the topics of `sources` and use the group, and changes nothing in Kafka. Gives only
/// what is wrong.
std::vector<finding> examine_rights(const settings& options, const kafka::cluster& cluster,
                                    const partition_list& sources);

} // namespace weir::detail
