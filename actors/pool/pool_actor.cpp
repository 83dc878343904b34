// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/alarm.hpp>
#include <weir/actors/detail/owed_reply.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/actors/nodes/node_registry.hpp>
#include <weir/actors/pool/feeders.hpp>
#include <weir/actors/pool/pool_actor.hpp>
#include <weir/actors/pool/pool_worker.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/pool/pool_wire.hpp>
#include <weir/runtime/pool/scheduler.hpp>

namespace weir::detail {

namespace {

/// The pool actor. It runs a `scheduler`, and connects that to the local workers, the nodes and the next stage.
class pool_state final : private pool_effects {
public:
  pool_state(pool_ref::self_type self, const pool_options& options, pool_work work, const caf::actor& node_registry)
      : self_{self}, work_{std::move(work)}, log_{options.logger}, alarm_{self, wakeup_},
        scheduler_{options, work_.has_output, *this},
        next_{self, "pool", options.work_timeout, [this] { poll_once(); }}, feeders_{self, log_} {
    name_thread("weir.pool");
    while (std::ssize(locals_) < options.workers)
      start_local_worker();
    if (node_registry)
      channel_.emplace(node_registry, self, [this](const peer_event& event) { on_peer_event(event); });
  }

  void handle(wake /*message*/) { poll_once(); }

  void handle(const continuation& next) {
    next.run();
    poll_once();
  }

  void handle(packed_batch& batch) {
    feeders_.note_batch();
    mark_received(batch);
    replies_[++serial_] = std::make_shared<owed_reply>(self_);
    scheduler_.admit(serial_, std::move(batch));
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
  static instant now() { return std::chrono::steady_clock::now(); }

  void start_local_worker() {
    const node_id node{++serial_};
    locals_.try_emplace(node, self_->system(), work_.handle);
    scheduler_.add_node(node, 1, false);
  }

  void log(severity level, const std::string& line) override { log_.write(level, line); }

  void send(node_id node, work_request work) override {
    if (const auto local = locals_.find(node); local != locals_.end())
      local->second.give(std::move(work), actor_callback<work_result>(self_, [this, node](work_result result) {
                           scheduler_.receive(node, std::move(result), now());
                         }));
    else if (channel_)
      channel_->send(peers_.at(node), pack_work_request(work));
  }

  void evict(node_id node, const std::string& reason) override {
    if (locals_.erase(node) > 0) {
      log_.warn("a worker is replaced: " + reason);
      ++missing_workers_;
    } else if (const auto gone = peers_.extract(node); gone && channel_) {
      channel_->evict(gone.mapped(), reason);
    }
  }

  void finish(std::uint64_t id, packed_batch derived) override {
    next_.enqueue(std::move(derived), [owed = std::move(replies_.extract(id).mapped())](const expected<void>& outcome) {
      owed->send(outcome);
    });
  }

  void on_peer_event(const peer_event& event) {
    const node_id node{event.node.session};
    if (event.change == peer_change::joined && !locals_.contains(node)) {
      peers_[node] = event.node;
      scheduler_.add_node(node, event.node.workers, true);
    } else if (!peers_.contains(node)) {
      return;
    } else if (event.change != peer_change::sent) {
      peers_.erase(node);
      scheduler_.lose_node(node, event.change == peer_change::left, now());
    } else if (auto result = unpack_result(event.bytes)) {
      scheduler_.receive(node, std::move(*result), now());
    } else {
      evict(node, "it has sent a damaged message: " + result.error().message);
      scheduler_.lose_node(node, false, now());
    }
  }

  void poll_once() {
    wakeup_.rearm();
    auto due = scheduler_.step(now());
    for (; missing_workers_ > 0; --missing_workers_, due = now())
      start_local_worker();
    due = std::min(due, next_.step(now()));
    report_to_feeders();
    alarm_.set(due);
  }

  void report_to_feeders() {
    auto report = next_.make_report();
    if (!scheduler_.has_workers())
      report.problem = "the pool has no worker; it waits for a node to join";
    report.retries.insert(scheduler_.retries().begin(), scheduler_.retries().end());
    // The number of busy workers changes with every work request, and each change would be a message to each feeder.
    if (const auto time = now(); time >= next_count_) {
      worker_gauges_ = scheduler_.worker_gauges();
      next_count_ = time + milliseconds{200};
    } else if (worker_gauges_ != scheduler_.worker_gauges()) {
      alarm_.set(next_count_);
    }
    add_worker_gauges(report.worker_gauges, worker_gauges_);
    report.wants_more = report.wants_more && scheduler_.wants_more();
    feeders_.send_report(std::move(report));
  }

  pool_ref::self_type self_;
  pool_work work_;
  logger log_;
  waker wakeup_;
  wake_alarm alarm_;
  scheduler scheduler_;
  next_stage next_;
  std::map<node_id, pool_worker> locals_;
  std::size_t missing_workers_ = 0;
  std::optional<registry_channel> channel_;
  std::map<node_id, peer> peers_;
  feeders feeders_;
  consumer_gauges worker_gauges_;
  instant next_count_;
  std::map<std::uint64_t, std::shared_ptr<owed_reply>> replies_;
  std::uint64_t serial_ = 0;
};

} // namespace

pool_ref spawn_pool_actor(caf::actor_system& system, const pool_options& options, pool_work work,
                          const caf::actor& node_registry) {
  return spawn_actor<pool_ref, pool_state>(system, options, std::move(work), node_registry);
}

} // namespace weir::detail
