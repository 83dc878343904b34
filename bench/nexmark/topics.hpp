// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "../filler.hpp"
#include "../plan.hpp"
#include "generator.hpp"

namespace weir::bench::nexmark {

inline constexpr std::int32_t partition_count = 8;

/// Queues a record for the partition in which Java's producer would put its key.
void produce_by_key(filler& kafka, std::int64_t key, std::string_view value, std::int64_t time);

/// For each partition, a negative key that belongs there.
std::vector<std::int64_t> closing_keys();

/// Gives the topic of the "persons", "auctions" or "bids", and fills it unless an earlier run has. The key is the
/// event's first field, and the timestamp is its time. Each partition ends with an event under its closing key at the
/// closing time, which joins nothing.
std::string keep_topic(const plan& wanted, const generator& source, const std::string& kind);

} // namespace weir::bench::nexmark
