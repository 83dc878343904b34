// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/timed/timed_input.hpp>

namespace weir::detail {

void timed_input::deliver(edge_batch next) {
  batches_.push_back({std::move(next), given_.stages->wall_time});
  if (!is_open_)
    finish_batch();
  given_.merge->note_records();
}

void timed_input::finish_batch() {
  given_.worker->tell_coordinator(edge_ack{batches_.front().sent.sequence, {}});
  batches_.pop_front();
}

void timed_input::release() {
  while (!batches_.empty())
    finish_batch();
}

void timed_input::note_barrier(offset sent_to) {
  if (is_open_ && batches_.empty())
    position_ = std::max(position_, sent_to);
}

void timed_input::move_to(offset target) {
  position_ = std::max(position_, target);
  is_started_ = is_open_ = false;
  release();
}

} // namespace weir::detail
