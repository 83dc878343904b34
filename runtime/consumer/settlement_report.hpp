// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/poller_context.hpp>

namespace weir::detail {

/// Counts and logs the result of a reply, and passes a failed record to the offset policy.
void report_settlement(poller_context& context, const topic_partition& source, const settlement& result);

/// The warning for a commit whose done set cannot be trusted.
std::string describe_void_set(const topic_partition& source, std::string_view reason);

} // namespace weir::detail
