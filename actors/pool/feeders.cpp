// SPDX-License-Identifier: Apache-2.0

#include <weir/actors/pool/feeders.hpp>

namespace weir::detail {

void feeders::add() {
  known_.try_emplace(caf::actor_cast<caf::actor_addr>(self_->current_sender()));
}

bool feeders::awaits_credit() const {
  return std::ranges::any_of(known_, [](const auto& entry) { return entry.second.batches > 0; });
}

void feeders::note_batch() {
  ++known_[caf::actor_cast<caf::actor_addr>(self_->current_sender())].batches;
}

void feeders::send_report(stage_report report) {
  if (!report.problem.empty() && !known_.empty() && report.problem != problem_)
    log_.warn(report.problem);
  problem_ = known_.empty() ? "" : report.problem;
  const bool has_room = report.wants_more;
  std::erase_if(known_, [](const auto& entry) { return !caf::actor_cast<caf::actor>(entry.first); });
  for (auto& [address, state] : known_) {
    report.wants_more = has_room && state.batches > 0;
    if (!report.wants_more && state.last_report == report)
      continue;
    state.batches = report.wants_more ? 0 : state.batches;
    state.last_report.emplace(report).wants_more = false;
    // Each feeder sends through a `receiver_link`, which requires its actor to handle reports.
    actor_ref<stage_report>{caf::actor_cast<caf::actor>(address)}.send_from(self_, report);
  }
}

} // namespace weir::detail
