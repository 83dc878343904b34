// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/control/preparation.hpp>
#include <weir/runtime/kafka/cluster.hpp>
#include <weir/runtime/offsets/start_plan.hpp>

namespace weir::detail {

using place_map = std::map<topic_partition, place>;
using resolved_places = std::map<topic_partition, expected<offset>>;

/// Refuses an empty or overlong list, a name that Kafka would refuse, and a negative partition. With `allows_whole`, a
/// target may stand for a topic or for everything.
expected<void> check_targets(const partition_list& targets, bool allows_whole);

/// Names a target, which may stand for a topic or for everything.
std::string describe_targets(const partition_list& targets);

/// Without a group, replaces `place::committed` by the offsets that the consumer has kept itself.
expected<place_map> recall_commits(place_map places, const desired_state& present);

/// Turns places into offsets, in a few questions however many there are. A partition without a leader, or without a
/// commit for `place::committed`, gets an error of its own. So does an offset outside the log, unless `clamps`.
expected<resolved_places> resolve_places(const kafka::cluster& cluster, const kafka::topic_map& topics,
                                         const place_map& places, bool clamps);

} // namespace weir::detail
