// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/batch_wrapper.hpp>

namespace weir::detail {

/// Passes a batch to a `caf::flow`. Any thread may call `acknowledge`, at any time.
using flow_handler = std::function<void(const packed_batch& batch, std::function<void()> acknowledge)>;

/// Adds a receiver to the consumer that `control` belongs to. `take` and `on_end` must not block. The receiver ends on
/// a `stop_request`, or with the consumer, whose exit reason `on_end` then gets.
caf::actor spawn_flow_receiver(const caf::actor& control, flow_handler take,
                               std::function<void(const caf::error&)> on_end);

} // namespace weir::detail
