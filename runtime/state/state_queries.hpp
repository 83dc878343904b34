// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/state_query.hpp>
#include <weir/runtime/state/region_state.hpp>

namespace weir::detail {

/// Answers a query from the local state. It blocks for no longer than reading the reply takes.
expected<state_reply> answer_query(const region_state& state, const state_query& query);

/// Fails with an error that lists the stages, unless the region has one of this name with state.
expected<const state_schema*> find_queried_stage(const region_state& state, const std::string& name);

} // namespace weir::detail
