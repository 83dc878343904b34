// SPDX-License-Identifier: Apache-2.0

#include <weir/actors/linked_stage.hpp>

#include <weir/actors/pool/next_stage.hpp>

namespace weir::detail {
stage_base::~stage_base() {
  if (!actor_)
    return;
  stage_ref<>{actor_}.send(stop_request{});
  guard_->close();
}

void stage_base::adopt(caf::actor actor, bool has_output) {
  actor_ = std::move(actor);
  has_output_ = has_output;
}

void stage_base::read_from(const consumer_base& source) const {
  source.attach({actor_}, batch_wrapper::for_stage());
}

void stage_base::read_from(const stage_base& source) const {
  source.hand_to(actor_, batch_wrapper::for_stage());
}

void stage_base::hand_to(const caf::actor& next, batch_wrapper wrap) const {
  if (!has_output_)
    throw std::invalid_argument{"weir: the pool's handler takes no output, so a next stage would get nothing"};
  if (!next || &next.home_system() != &actor_.home_system() || next.node() != actor_.node() || next == actor_)
    throw std::invalid_argument{"weir: a next stage must be another actor of the same actor system"};
  stage_ref<>{actor_}.send(set_next_stage{next, std::move(wrap)});
}

} // namespace weir::detail
