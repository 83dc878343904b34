// SPDX-License-Identifier: Apache-2.0

#include <weir/actors/pool/feeders.hpp>

namespace weir::detail {

void feeders::note_batch() {
  ++known_[caf::actor_cast<caf::actor_addr>(self_->current_sender())].batches;
}

void feeders::report(stage_report news) {
  if (!news.problem.empty() && !known_.empty() && news.problem != problem_)
    log_.warn(news.problem);
  problem_ = known_.empty() ? "" : news.problem;
  const bool is_hungry = news.wants_more;
  std::erase_if(known_, [](const auto& entry) { return !caf::actor_cast<caf::actor>(entry.first); });
  for (auto& [address, state] : known_) {
    news.wants_more = is_hungry && state.batches > 0;
    if (!news.wants_more && state.told && state.told->problem == news.problem && state.told->retries == news.retries &&
        state.told->worker_gauges == news.worker_gauges)
      continue;
    state = {news.wants_more ? 0 : state.batches, news};
    // Each feeder sends through a `receiver_link`, which requires its actor to handle reports.
    actor_ref<stage_report>{caf::actor_cast<caf::actor>(address)}.send_from(self_, news);
  }
}

} // namespace weir::detail
