// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/receiver_link.hpp>

namespace weir::detail {

receiver_link::receiver_link(self_ref<stage_report> self, caf::actor handle, batch_wrapper wrap,
                             const std::string& role, hooks owner)
    : self_{self}, handle_{std::move(handle)}, wrap_{std::move(wrap)},
      name_{role + ", actor " + std::to_string(handle_.id()) + ", "}, owner_{std::move(owner)} {
  if (wrap_.is_for_stage())
    actor_ref<add_feeder>{handle_}.send_from(self_, add_feeder{});
}

void receiver_link::send(request_id sent, const packed_batch& batch) {
  batch.progress->watch([address = handle_.address()] { return !seam::is_ending(address); });
  const auto on_reply = [link = weak_from_this(), sent,
                         wanted = std::weak_ptr{batch.progress}](const caf::error* reason) {
    const auto own = link.lock();
    auto progress = wanted.lock();
    if (!own || !progress)
      return;
    if (reason)
      own->take_error(sent, *progress, *reason);
    else
      own->take_acknowledgement(sent, *progress);
    progress.reset();
    own->pass_on();
    own->owner_.after_reply();
  };
  seam::request(self_, handle_, caf::infinite, wrap_(batch))
      .then([on_reply] { on_reply(nullptr); }, [on_reply](const caf::error& reason) { on_reply(&reason); });
}

void receiver_link::take_acknowledgement(request_id sent, const batch_progress& progress) {
  has_acknowledged_ = true;
  auto& next = replies_.emplace_back(reply{sent});
  const auto sender = caf::actor_cast<caf::actor>(self_->current_sender());
  // `is_ending` is read before `progress`, because a receiver marks this batch as finished before a later batch can
  // make it quit.
  if (!sender || sender.node() != self_->node() || !seam::is_ending(sender.address()) ||
      (sender == handle_ && !progress.is_unfinished()))
    return;
  next.awaited = sender.address();
  if (sender != handle_)
    owner_.watch(sender);
}

void receiver_link::take_error(request_id sent, const batch_progress& progress, const caf::error& reason) {
  if (seam::is_reply<delivery_report>(reason)) { // The receiver has delegated to a producer.
    has_acknowledged_ = true;
    replies_.push_back({sent});
    return;
  }
  // A request that bounces off an ending receiver is not answered here: the down message follows, with the real reason.
  if (auto failure = explain(progress, reason);
      failure.cause != failure_cause::lost || !seam::is_ending(handle_.address()))
    replies_.push_back({sent, std::move(failure)});
}

batch_failure receiver_link::explain(const batch_progress& progress, const caf::error& reason) const {
  const bool is_weirs = wrap_.type().empty();
  if (reason == caf::sec::unexpected_response)
    return {failure_cause::wrong_type, name_ + "replies to a " + wrap_.type() +
                                           " with a value; its handler must return nothing, a promise or a caf::error"};
  // An actor that has taken batches before may only have changed its behaviour for a while.
  if (reason == caf::sec::unexpected_message && !progress.is_begun())
    return {has_acknowledged_ ? failure_cause::unread : failure_cause::wrong_type,
            name_ + "has no handler for " + wrap_.type() + "; give its handler these types of key and value"};
  const auto code = from_caf(self_->system(), reason).code;
  if (seam::is_abandoned(reason) || (is_weirs && code == errc::stopped))
    return {failure_cause::lost, describe("failed", reason)};
  return {is_outage(code) ? failure_cause::deferred : failure_cause::failed, describe("failed", reason)};
}

void receiver_link::note_down(const caf::actor_addr& address, const caf::error& reason) {
  const bool is_receiver = address == handle_.address();
  for (auto& next : replies_) {
    if (!next.awaited || (next.awaited != address && !is_receiver))
      continue;
    // A delegate may have ended because of this batch or a later one, so its batch counts as lost, not as failed.
    if (next.awaited != address || reason != caf::none)
      next.failure = {next.awaited == handle_.address() ? failure_cause::failed : failure_cause::lost,
                      describe(is_receiver ? "has ended" : "has delegated to an actor that has ended", reason)};
    next.awaited = nullptr;
  }
  pass_on();
}

void receiver_link::pass_on() {
  while (!replies_.empty() && !replies_.front().awaited) {
    const auto next = std::move(replies_.front());
    replies_.pop_front();
    owner_.answer(next.sent, next.failure);
  }
}

std::string receiver_link::describe(const char* what, const caf::error& reason) const {
  return name_ + what + ": " + from_caf(self_->system(), reason).message.substr(0, 1000);
}

} // namespace weir::detail
