// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/timed/output_buffer.hpp>
#include <weir/runtime/timed/timed_plan.hpp>

namespace weir::detail {

/// What the tasks of one worker share in one epoch.
struct worker_context {
  const timed_plan* plan;
  ack_state::policy policy; ///< That for the records which come from Kafka.
  std::map<record_place, record_failure> exhausted;
  output_buffer output;
  std::function<void(decltype(envelope::content))> tell_coordinator;
  std::size_t queue_bytes = 0; ///< What each task may hold for each rekey topic.
  bool wants_checkpoint = false;
};

} // namespace weir::detail
