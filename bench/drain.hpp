// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "kept_topics.hpp"

namespace weir::bench {

/// Reads `total` records as a member of a group, in this process. Gives the seconds from the consumer's start to its
/// last record, and the sum of `weight_of` the values. `reader` is `weir` or `weir-rdkafka`, and `receiver` is one of
///
///     fast      It never waits.
///     slow      It spreads the records evenly over 3 s.
///     stalled   It blocks for 1.5 s at the start, and again after a tenth of the records.
std::vector<double> measure_drain(consumer_options options, const std::string& reader, const std::string& receiver,
                                  std::int64_t total);

/// Does that in a process of its own, and throws unless it has read what the topics hold.
run drain_apart(const plan& wanted, const kept_topics& topics, const std::string& reader, const std::string& receiver);

} // namespace weir::bench
