// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/alarm.hpp>
#include <weir/actors/detail/owed_reply.hpp>
#include <weir/actors/detail/spawn_actor.hpp>
#include <weir/actors/nodes/node_registry.hpp>
#include <weir/actors/pool/feeders.hpp>
#include <weir/actors/pool/pool_actor.hpp>
#include <weir/actors/pool/worker_group.hpp>
#include <weir/runtime/base/side_thread.hpp>
#include <weir/runtime/pool/pool_wire.hpp>
#include <weir/runtime/pool/scheduler.hpp>

namespace weir::detail {

namespace {

/// The pool actor. It runs a `scheduler`, and connects that to the local workers, the nodes and the next stage.
class pool_state final : private pool_effects {
public:
  pool_state(pool_ref::self_type self, const pool_options& options, pool_work work, const caf::actor& node_registry)
      : self_{self}, log_{options.logger}, alarm_{self, *wakeup_},
        scheduler_{options, work.has_output, *this, std::random_device{}()},
        next_{self, "pool", options.work_timeout, [this] { poll_once(); }},
        locals_{self->system(), options.workers, std::move(work.handle), [wakeup = wakeup_] { wakeup->wake_up(); }},
        feeders_{self, log_} {
    name_thread("weir.pool");
    if (options.workers > 0)
      scheduler_.add_node(local_node, "local", static_cast<std::uint32_t>(options.workers), false);
    if (node_registry)
      channel_.emplace(node_registry, self, [this](const peer_event& event) { on_peer_event(event); });
  }

  void handle(wake /*message*/) { poll_once(); }

  void handle(const continuation& next) {
    next.run();
    poll_once();
  }

  void handle(add_feeder /*message*/) {
    feeders_.add();
    next_report_ = {};
    poll_once();
  }

  void handle(packed_batch& batch) {
    feeders_.note_batch();
    mark_received(batch);
    replies_[++serial_] = std::make_shared<owed_reply>(self_);
    scheduler_.admit(serial_, std::move(batch), now());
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

  /// The pool stays until the records in hand are reported, so that they are not repeated.
  void handle(const stop_request& request) {
    quit_by_ = deadline_after(now(), request.timeout);
    scheduler_.close();
    poll_once();
  }

private:
  static constexpr node_id local_node{0};

  static instant now() { return std::chrono::steady_clock::now(); }

  void log(severity level, const std::string& line) override { log_.write(level, line); }

  void send(node_id node, work_order order) override {
    if (node == local_node)
      locals_.give(std::move(order));
    else if (channel_)
      channel_->send(peers_.at(node), pack_work_order(order));
  }

  void evict(node_id node, const std::string& reason) override {
    if (const auto gone = peers_.extract(node); gone && channel_)
      channel_->evict(gone.mapped(), reason);
  }

  void replace_worker(std::uint64_t request, const std::string& reason) override {
    log_.warn("a worker is replaced: " + reason);
    locals_.replace(request);
  }

  void finish(std::uint64_t id, packed_batch derived) override {
    next_.enqueue(std::move(derived), [owed = std::move(replies_.extract(id).mapped())](const expected<void>& outcome) {
      owed->send(outcome);
    });
  }

  void on_peer_event(const peer_event& event) {
    const node_id node{event.node.session};
    if (event.change == peer_change::joined && node != local_node) {
      peers_[node] = event.node;
      scheduler_.add_node(node, event.node.name, event.node.workers, true);
    } else if (!peers_.contains(node)) {
      return;
    } else if (event.change != peer_change::sent) {
      peers_.erase(node);
      scheduler_.lose_node(node, event.change == peer_change::left, now());
    } else if (auto report = unpack_work_report(event.bytes)) {
      scheduler_.receive(node, std::move(*report), now());
    } else {
      evict(node, "it has sent a damaged message: " + report.error().message);
      scheduler_.lose_node(node, false, now());
    }
  }

  void poll_once() {
    wakeup_->rearm();
    auto results = locals_.take_results();
    const auto time = now(); // After the results, or a retry's wait could begin before its handler has returned.
    scheduler_.receive(local_node, {std::move(results)}, time);
    auto due = scheduler_.step(time);
    due = std::min(due, next_.step(time));
    if (quit_by_ != never && (time >= quit_by_ || !scheduler_.awaits_results()))
      self_->quit();
    else
      alarm_.set(std::min(due, report_to_feeders(time)));
  }

  /// Credit goes out at once. The figures change with every record, so they go out only now and then. Returns when that
  /// is due.
  instant report_to_feeders(instant time) {
    constexpr milliseconds report_period{100};
    auto report = next_.make_report();
    report.wants_more = report.wants_more && scheduler_.wants_more();
    report.full_topics.merge(scheduler_.full_topics());
    const bool is_due = time >= next_report_;
    if (!is_due && report.full_topics == full_topics_ && !(report.wants_more && feeders_.awaits_credit()))
      return next_report_;
    full_topics_ = report.full_topics;
    if (!scheduler_.has_workers())
      std::tie(report.problem, report.lacks_workers) =
          std::pair{"the pool has no worker; it waits for a node to join", true};
    report.retries.merge(scheduler_.retries());
    add_worker_gauges(report.worker_gauges, scheduler_.worker_gauges());
    add_nodes(report.nodes, scheduler_.nodes());
    feeders_.send_report(std::move(report));
    next_report_ = time + report_period;
    return never;
  }

  pool_ref::self_type self_;
  logger log_;
  std::shared_ptr<waker> wakeup_ = std::make_shared<waker>();
  wake_alarm alarm_;
  scheduler scheduler_;
  next_stage next_;
  worker_group locals_;
  std::optional<registry_channel> channel_;
  std::map<node_id, peer> peers_;
  feeders feeders_;
  std::set<std::string> full_topics_;
  instant next_report_;
  instant quit_by_ = never;
  std::map<std::uint64_t, std::shared_ptr<owed_reply>> replies_;
  std::uint64_t serial_ = 0;
};

} // namespace

pool_ref spawn_pool_actor(caf::actor_system& system, const pool_options& options, pool_work work,
                          const caf::actor& node_registry) {
  return spawn_actor<pool_ref, pool_state>(system, options, std::move(work), node_registry);
}

} // namespace weir::detail
