// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/batch_wrapper.hpp>
#include <weir/runtime/consumer/stage_report.hpp>

namespace weir::detail {

/// Adds receivers to a consumer. The control actor passes it on to each poller.
struct attach_receivers {
  std::vector<caf::actor> receivers;
  batch_wrapper wrap;
};

/// Tells a pool or a resequencer of an actor that will send it batches, so that it reports before the first one.
struct add_feeder {};

} // namespace weir::detail
