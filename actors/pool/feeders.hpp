// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/actor_ref.hpp>
#include <weir/actors/detail/receiver_messages.hpp>
#include <weir/runtime/base/logger.hpp>

namespace weir::detail {

/// The pollers and earlier stages that send a stage batches, and what each has been told.
class feeders {
public:
  feeders(caf::event_based_actor* self, logger log) : self_{self}, log_{std::move(log)} {}

  /// Adds the sender of the current message.
  void add();

  /// Whether a feeder has sent a batch since it was last told that more are wanted.
  [[nodiscard]] bool awaits_credit() const;

  /// Counts a batch from the sender of the current message.
  void note_batch();

  /// Sends the report to each feeder for which it has something new, and logs a new problem.
  void send_report(stage_report report);

private:
  struct feeder {
    std::size_t batches = 0; ///< Received since the feeder was last told that more are wanted.
    std::optional<stage_report> last_report;
  };

  caf::event_based_actor* self_;
  logger log_;
  std::map<caf::actor_addr, feeder> known_;
  std::string problem_;
};

} // namespace weir::detail
