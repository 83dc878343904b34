// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "world.hpp"

namespace weir::test::simulated {

/// Runs consumers through the faults that `seed` chooses, and then without faults until they have finished.
/// Returns the first guarantee that was broken, or an empty string.
std::string run_history(std::uint32_t seed, tally& counts, planted_bug broken_promise = planted_bug::none,
                        bool prints = false);

} // namespace weir::test::simulated
