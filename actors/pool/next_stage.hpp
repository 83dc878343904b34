// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/receiver_link.hpp>

#include <deque>

namespace weir::detail {

/// Sets the actor that gets a stage's output.
struct set_next_stage {
  caf::actor next;
  batch_wrapper wrap;
};

/// A pool or a resequencer: the messages that both handle, and `More`. A `packed_batch` is a request.
template <class... More>
using stage_ref = actor_ref<wake, add_feeder, packed_batch, stage_report, set_next_stage, stop_request, More...>;

/// Hands a stage's output to the actor after it, and answers for each batch as that actor does.
class next_stage {
public:
  /// `after_reply` runs whenever `make_report` may have changed.
  next_stage(self_ref<stage_report> self, std::string owner, milliseconds timeout, std::function<void()> after_reply)
      : self_{self}, owner_{std::move(owner)}, timeout_{timeout}, after_reply_{std::move(after_reply)} {}

  /// Sends later batches to `next`. The former next stage still answers for those that it has.
  void attach(const caf::actor& next, batch_wrapper wrap);
  /// Takes the report of a next stage that is a pool or a resequencer.
  void note_report(stage_report report);
  /// Queues a batch for the next stage. `reply` gets that stage's answer.
  void enqueue(packed_batch derived, completion reply);

  /// Sends what waits, and fails the batches that have expired. Returns when the next step is due.
  instant step(instant now);

  /// Says whether the next stage has room, and what holds it up.
  [[nodiscard]] stage_report make_report() const;

private:
  struct open_batch {
    std::shared_ptr<detail::ack_state> ack_state;
    offset first;
    completion reply;
  };

  /// The next stage, or a former one that has not answered everything.
  struct target {
    std::shared_ptr<receiver_link> link;
    bool has_deadlines = true; ///< False for a pool or a resequencer, which has deadlines of its own.
    reply_deadlines deadlines{};
    std::map<request_id, open_batch> open{};
  };

  void watch(const caf::actor& other);
  void note_down(const caf::actor_addr& address, const caf::error& reason);
  void flush();
  void finish(target& from, request_id sent, const std::optional<batch_failure>& failure);
  void expire(target& from, instant now);

  self_ref<stage_report> self_;
  std::string owner_; ///< What error messages call the stage that owns this object.
  milliseconds timeout_;
  std::function<void()> after_reply_;
  std::map<caf::actor_id, target> targets_;
  caf::actor_id next_ = caf::invalid_actor_id;
  std::optional<stage_report> last_report_;
  std::deque<std::pair<packed_batch, completion>> waiting_;
  std::uint64_t sent_ = 0;
  std::uint64_t passed_ = 0; ///< The batches up to this one have left the next stage's mailbox.
  instant next_check_;
  bool is_overdue_ = false;
};

/// For a stage that keeps its own deadlines: tells the sender that the batch has left the mailbox.
void mark_received(packed_batch& batch);

} // namespace weir::detail
