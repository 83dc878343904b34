// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/sequence_rule.hpp>
#include <weir/protocol/detail/work.hpp>

namespace weir::detail {

/// Makes a resequencer that runs as a task of a region. It saves no state, because each barrier flushes it.
std::unique_ptr<task_work> make_resequence_work(const resequence_options& options, sequence_rule rule);

} // namespace weir::detail
