// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/consumer/poller_report.hpp>
#include <weir/runtime/control/command_runner.hpp>
#include <weir/runtime/control/restart_policy.hpp>

namespace weir::detail {

/// Carries out what a `supervisor` decides. A call with an index is made only while that poller runs. Each question is
/// answered exactly once, with an error if the poller ends first, and no call re-enters the supervisor at once.
class supervisor_port {
public:
  template <class Reply>
  using reply_handler = std::function<void(const expected<Reply>&)>;

  virtual ~supervisor_port() = default;

  /// Starts a poller, and gives it the present receivers and listener.
  virtual void start(poller_parts parts) = 0;
  virtual void stop(std::size_t index, milliseconds timeout) = 0;

  /// Stops a poller that is being replaced. If its last commit fails, the new poller starts at its acknowledged
  /// offsets.
  virtual void stop_for_replacement(std::size_t index) = 0;

  virtual void commit(std::size_t index, milliseconds timeout, const reply_handler<void>& then) = 0;
  virtual void snapshot_assignment(std::size_t index, const reply_handler<assignment_snapshot>& then) = 0;
  virtual void change(std::size_t index, const desired_state_change& wanted,
                      const reply_handler<assignment_snapshot>& then) = 0;
  virtual void ask_status(std::size_t index, const reply_handler<consumer_status>& then) = 0;
  virtual void tell_listener(const assignment_event& event) = 0;
};

/// Decides when a consumer's pollers start and stop. It passes requests on to them and joins their answers, and starts
/// a failed poller again with the same desired state. When a poller fails for good, the supervisor stops the others.
class supervisor final : public poller_set {
public:
  struct hooks {
    std::function<void(milliseconds, std::function<void()>)> after;
    std::function<void()> on_stopping;
    std::function<void(const expected<void>&, const consumer_status&)> on_end; ///< The last poller has ended.
  };

  supervisor(std::vector<poller_parts> parts, supervisor_port& port, hooks owner);
  supervisor(const supervisor&) = delete;
  supervisor& operator=(const supervisor&) = delete;
  ~supervisor() override = default;

  void note_report(const poller_report& report);

  /// A poller has ended. Its last report came before, unless it was killed.
  void note_end(std::size_t index, const expected<void>& outcome);

  void stop(milliseconds timeout);
  void collect_status(std::function<void(const consumer_status&)> then);
  void count_refusal() { ++earlier_.refused_commands; }

  [[nodiscard]] const desired_state& desired() const override { return desired_; }
  void commit(milliseconds timeout, completion then) override;
  void collect_assignments(std::function<void(const assignment_snapshot&)> then) override;
  void change(const desired_state_change& wanted, completion then) override;
  void replace(const desired_state& next, std::function<void()> then) override;
  void after(milliseconds delay, std::function<void()> action) override { owner_.after(delay, std::move(action)); }

private:
  enum class phase : std::uint8_t { running, replacing, stopping, ended };

  struct poller {
    restart_policy policy;
    bool is_running = false;
    poller_report last{};
    expected<void> outcome{}; ///< How its last run ended, until it starts again.
    std::uint64_t starts = 0;
    bool has_awaited_group = false; ///< The wait for the group has been logged.
  };

  template <class Total, class Ask, class Otherwise>
  void ask_all(Ask ask, Otherwise otherwise, std::function<void(const Total&)> then);

  void launch(poller_parts parts);
  void start_again(std::size_t index);
  void pass_on_offsets(const poller& ended) const;
  void on_failure(std::size_t index);
  void advance_if_idle();
  void start_successors();
  [[nodiscard]] consumer_status complete(consumer_status joined) const;

  supervisor_port* port_;
  environment* outside_;
  hooks owner_;
  desired_state desired_;
  std::vector<poller> pollers_;
  phase phase_ = phase::running;
  desired_state successor_;
  std::function<void()> on_replaced_;
  consumer_counters earlier_; ///< The counts of earlier pollers, and of commands.
  std::set<topic_partition> unfinished_;
  std::uint64_t reports_ = 0;
};

} // namespace weir::detail
