// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "timed/scenario.hpp"

namespace weir::test::timed {

/// Makes a scenario with these stages. The seed decides their settings, the partitions and the records. Those have few
/// keys, tied times, stragglers, null keys and values, and heartbeats, and in a third of the scenarios times around 0.
scenario random_scenario(std::uint64_t seed, const std::vector<stage_kind>& kinds);

/// The same, with two to five stages of any kind.
scenario random_scenario(std::uint64_t seed);

/// The seeds of `count` scenarios. `WEIR_SEED` chooses the first, and `WEIR_SCENARIOS` another count.
std::vector<std::uint64_t> scenario_seeds(std::size_t count);

} // namespace weir::test::timed
