// SPDX-License-Identifier: Apache-2.0

#include <weir/actors/resequencer.hpp>

#include <weir/actors/detail/alarm.hpp>
#include <weir/actors/detail/owed_reply.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/actors/pool/feeders.hpp>
#include <weir/actors/pool/next_stage.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/resequence/resequencer_core.hpp>

namespace weir::detail {
namespace {

class resequencer_state {
public:
  resequencer_state(caf::event_based_actor* self, const resequence_options& options, sequence_rule rule)
      : self_{self}, alarm_{self, wakeup_}, feeders_{self, logger{options.logger}},
        next_{self, "resequencer", options.work_timeout, [this] { wakeup_.wake_up(); }},
        core_{options, std::move(rule), std::bind_front(&next_stage::hand_on, &next_)} {}

  caf::behavior make_behavior() {
    name_thread("weir.resequence");
    return {[this](wake) { poll_once(); }, [this](const stop_request&) { self_->quit(); },
            [this](packed_batch& batch) {
              feeders_.note_batch();
              take_over(batch);
              core_.admit(std::move(batch), std::bind_front(&owed_reply::send, std::make_shared<owed_reply>(self_)),
                          std::chrono::steady_clock::now());
              poll_once();
            },
            [this](const errand_message& message) {
              next_.follow(message);
              poll_once();
            }};
  }

private:
  void poll_once() {
    wakeup_.rearm();
    const auto now = std::chrono::steady_clock::now();
    auto due = core_.step(now, !next_.news().wants_more);
    due = std::min(due, next_.step(now));
    feeders_.report(next_.news());
    alarm_.set(due);
  }

  caf::event_based_actor* self_;
  waker wakeup_;
  wake_alarm alarm_;
  feeders feeders_;
  next_stage next_;
  resequencer_core core_;
};

} // namespace

expected<caf::actor> spawn_resequencer_actor(caf::actor_system& system, const resequence_options& options,
                                             sequence_rule rule) {
  return require_types().and_then([&] { return check_resequencing(options, rule); }).map([&] {
    return spawn_actor<resequencer_state>(system, options, std::move(rule));
  });
}

} // namespace weir::detail
