// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "timed/scenario.hpp"

#include <weir/actors/region.hpp>

namespace weir::test::timed {

/// The topics that a scenario's stages write, each with the start of its sequences' names in an `outcome`.
using outcome_topics = std::map<std::string, std::string>;

/// Adds a scenario's stages to a region. All their names and topics end in `suffix`, so that a region can have many.
/// The keys and values that they write are those of an `outcome`.
outcome_topics add_scenario(const region& graph, const scenario& plan, const std::string& suffix,
                            std::uint32_t workers);

} // namespace weir::test::timed
