// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/sequence_rule.hpp>
#include <weir/protocol/detail/work.hpp>

namespace weir::detail {

/// A resequencer as a member of a region. It has no state: a marker flushes it.
std::unique_ptr<task_work> make_resequence_work(const resequence_options& options, sequence_rule rule);

} // namespace weir::detail
