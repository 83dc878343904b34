// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/poller/poller_actor.hpp>
#include <weir/runtime/control/supervisor.hpp>

namespace weir::detail {

/// The control actor's pollers, as actors. It turns the supervisor's decisions into messages, and keeps the receivers
/// and the listener for a poller that restarts.
class supervised_pollers final : private supervisor_port {
public:
  supervised_pollers(self_ref<poller_report> self, std::vector<poller_parts> parts, supervisor::hooks owner);
  supervised_pollers(const supervised_pollers&) = delete;
  supervised_pollers& operator=(const supervised_pollers&) = delete;
  ~supervised_pollers() override = default;

  /// Passes receivers or a listener on to the pollers that run, and to each one that starts later.
  void attach(const attach_receivers& added);
  void attach(const attach_listener& added);

  [[nodiscard]] supervisor& core() { return supervisor_; }

private:
  void start(poller_parts parts) override;
  void stop(std::size_t index, milliseconds timeout) override;
  void stop_for_replacement(std::size_t index) override;
  void commit(std::size_t index, milliseconds timeout, const reply_handler<void>& then) override;
  void snapshot_assignment(std::size_t index, const reply_handler<assignment_snapshot>& then) override;
  void change(std::size_t index, const desired_state_change& wanted,
              const reply_handler<assignment_snapshot>& then) override;
  void ask_status(std::size_t index, const reply_handler<consumer_status>& then) override;
  void tell_listener(const assignment_event& event) override;

  template <class Reply, class Request>
  void ask(std::size_t index, const Request& request, const reply_handler<Reply>& then);
  template <class Message>
  void tell_all(const Message& message);
  void watch(const caf::actor& other);
  void on_down(const caf::actor_addr& address, const caf::error& reason);

  self_ref<poller_report> self_;
  std::vector<poller_ref> pollers_; ///< Null for a poller that is not running.
  std::vector<attach_receivers> receivers_;
  std::size_t missing_receivers_ = 0;
  caf::actor listener_;
  supervisor supervisor_; ///< Its constructor starts the pollers, so it comes last.
};

} // namespace weir::detail
