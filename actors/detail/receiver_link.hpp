// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/detail/actor_ref.hpp>
#include <weir/actors/detail/receiver_messages.hpp>
#include <weir/runtime/dispatch/reply_deadlines.hpp>

#include <deque>

namespace weir::detail {

/// Why a receiver has not acknowledged a batch.
struct batch_failure {
  failure_cause cause = failure_cause::failed;
  std::string reason;
};

/// Sends batches to one actor, and says what its replies mean. It must be held by a `std::shared_ptr`.
///
/// CAF sends an empty reply for a handler that has called `quit`, before the reason is known. So a reply from an actor
/// that is ending waits for that actor's down message, and later replies wait behind it.
class receiver_link : public std::enable_shared_from_this<receiver_link> {
public:
  struct hooks {
    /// Monitors an actor that the receiver has delegated to. The owner monitors the receiver itself.
    std::function<void(const caf::actor&)> watch;
    std::function<void(request_id, const std::optional<batch_failure>&)> answer;
    std::function<void()> after_reply;
  };

  /// `role` is what errors call the actor. A receiver that is a pool or a resequencer sends `self` its reports.
  receiver_link(self_ref<stage_report> self, caf::actor handle, batch_wrapper wrap, const std::string& role,
                hooks owner);

  /// Sends a batch as a request without a CAF timeout. The owner keeps `batch.progress` for as long as it wants the
  /// answer.
  void send(request_id sent, const packed_batch& batch);

  /// The owner passes on each down message that it gets. After the receiver's own, the owner must treat the batches
  /// without an answer as lost.
  void note_down(const caf::actor_addr& address, const caf::error& reason);

  [[nodiscard]] std::string describe(const char* what, const caf::error& reason) const;

private:
  struct reply {
    request_id sent{};
    std::optional<batch_failure> failure{};
    caf::actor_addr awaited{}; ///< The ending actor that has sent this reply. Null once its exit reason is known.
  };

  void take_acknowledgement(request_id sent, const batch_progress& progress);
  void take_error(request_id sent, const batch_progress& progress, const caf::error& reason);
  [[nodiscard]] batch_failure explain(const batch_progress& progress, const caf::error& reason) const;
  void pass_on();

  caf::event_based_actor* self_;
  caf::actor handle_;
  batch_wrapper wrap_;
  std::string name_;
  hooks owner_;
  std::deque<reply> replies_;
  bool has_acknowledged_ = false;
};

} // namespace weir::detail
