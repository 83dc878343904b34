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

using resequencer_ref = stage_ref<>;

/// The resequencer actor. It runs a `resequencer_core` between its feeders and its next stage.
class resequencer_state {
public:
  resequencer_state(resequencer_ref::self_type self, const resequence_options& options, sequence_rule rule,
                    shared_guard guard)
      : self_{self}, guard_{std::move(guard)}, alarm_{self, wakeup_}, feeders_{self, logger{options.logger}},
        next_{self, "resequencer", options.work_timeout, [this] { wakeup_.wake_up(); }},
        core_{options, std::move(rule), std::bind_front(&next_stage::enqueue, &next_)} {
    name_thread("weir.resequence");
  }

  void handle(wake /*message*/) { poll_once(); }

  void handle(add_feeder /*message*/) {
    feeders_.add();
    poll_once();
  }

  void handle(packed_batch& batch) {
    feeders_.note_batch();
    mark_received(batch);
    const auto owed = std::make_shared<owed_reply>(self_); // Unless it is sent, the batch fails.
    if (const handler_guard::call running{*guard_}; running.is_admitted())
      core_.admit(
          std::move(batch), [owed](const expected<void>& outcome) { owed->send(outcome); },
          std::chrono::steady_clock::now());
    poll_once();
  }

  void handle(stage_report& report) {
    next_.note_report(std::move(report));
    poll_once();
  }

  void handle(set_next_stage& request) {
    next_.attach(request.next, std::move(request.wrap));
    poll_once();
  }

  void handle(const stop_request& /*request*/) { self_->quit(); }

private:
  void poll_once() {
    const handler_guard::call running{*guard_};
    if (!running.is_admitted()) // The handle is destroyed, so a stop is on its way.
      return;
    wakeup_.rearm();
    const auto now = std::chrono::steady_clock::now();
    auto due = core_.step(now, !next_.make_report().wants_more);
    due = std::min(due, next_.step(now));
    feeders_.send_report(next_.make_report());
    alarm_.set(due);
  }

  caf::event_based_actor* self_;
  shared_guard guard_;
  waker wakeup_;
  wake_alarm alarm_;
  feeders feeders_;
  next_stage next_;
  resequencer_core core_;
};

} // namespace

expected<caf::actor> spawn_resequencer_actor(caf::actor_system& system, const resequence_options& options,
                                             sequence_rule rule, shared_guard guard) {
  return require_types().and_then([&] { return check_resequencing(options, rule); }).map([&] {
    return spawn_actor<resequencer_ref, resequencer_state>(system, options, std::move(rule), std::move(guard)).actor();
  });
}

} // namespace weir::detail
