// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/poller_context.hpp>

namespace weir::detail {

/// Counts and logs what a reply came to. A malformed record that was not dropped stops the poller.
void report_settlement(poller_context& context, const topic_partition& source, const settlement& result);

} // namespace weir::detail
