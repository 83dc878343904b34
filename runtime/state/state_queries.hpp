// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/state_query.hpp>
#include <weir/runtime/state/region_state.hpp>

namespace weir::detail {

/// Answers a query from the local state. A checkpoint waits for the read of its partition, so the partitions share
/// `patience`, and the reply ends with `resume` where one has used up its part.
expected<state_reply> answer_query(const region_state& state, const state_query& query,
                                   milliseconds patience = milliseconds{20});

/// Refuses a key that is not of the type of the stage's keys.
error key_type_error(const state_schema& schema);

/// Fails with an error that lists the stages, unless the region has one of this name with state.
expected<const state_schema*> find_queried_stage(const region_state& state, const std::string& name);

} // namespace weir::detail
