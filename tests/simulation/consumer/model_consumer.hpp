// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "model_environment.hpp"
#include "model_poller.hpp"

#include <weir/runtime/control/supervisor.hpp>

namespace weir::test::simulated {

class log_observer;

/// One process with one consumer. It stands where the control actor does, around a real `supervisor`, and checks that
/// each request is answered in time and truthfully. Destroying it before it has ended is a crash.
class model_consumer final : private detail::supervisor_port {
public:
  model_consumer(world& shared, detail::settings options);
  model_consumer(const model_consumer&) = delete;
  model_consumer& operator=(const model_consumer&) = delete;
  ~model_consumer() override;

  void request_stop(std::chrono::milliseconds timeout);
  void request_commit(std::chrono::milliseconds timeout);

  /// These do nothing while another command is under way. A seek is for one of the partitions that are held.
  void request_seek(bool is_replay);
  void request_pause(const topic_partition& target, bool is_paused);
  void request_new_pollers();

  /// These inject a fault into one of the pollers.
  void fail_client();
  void stall_poller(duration length);
  void expel_member(duration delay);

  [[nodiscard]] model_receiver& receiver() { return receiver_; }
  [[nodiscard]] bool is_stopping() const { return is_stopping_; }
  [[nodiscard]] bool is_paused() const;
  [[nodiscard]] const std::optional<expected<void>>& outcome() const { return outcome_; }

private:
  void start(detail::poller_parts parts) override;
  void stop(std::size_t index, std::chrono::milliseconds timeout) override;
  void stop_for_replacement(std::size_t index) override;
  void commit(std::size_t index, std::chrono::milliseconds timeout, const reply_handler<void>& then) override;
  void snapshot_assignment(std::size_t index, const reply_handler<detail::assignment_snapshot>& then) override;
  void change(std::size_t index, const detail::desired_state_change& wanted,
              const reply_handler<detail::assignment_snapshot>& then) override;
  void ask_status(std::size_t index, const reply_handler<consumer_status>& then) override;
  void tell_listener(const assignment_event& /*event*/) override {}

  template <class Reply>
  void ask(std::size_t index, const reply_handler<Reply>& then,
           const std::function<void(detail::poller_core&, reply_handler<Reply>)>& put);

  /// The result does nothing once the process has ended.
  [[nodiscard]] action while_alive(action next) const;
  void post(action next) { mailbox_.post(world_->time.between(0ms, 1ms), while_alive(std::move(next))); }

  /// Gives a function to call with the answer. It must come within `timeout`, apart from stalls of the pollers.
  action expect_answer(const char* what, duration timeout);
  void await_answer(const char* what, const std::shared_ptr<bool>& is_answered, duration stalled_before);

  [[nodiscard]] bool begin_command();
  void apply(const detail::desired_state_change& wanted);
  [[nodiscard]] detail::partition_seek choose_seek(const partition_status& now, bool is_replay);
  [[nodiscard]] model_poller* any_poller();
  void note_start();
  void note_end(const expected<void>& outcome, const consumer_status& last);
  void check_commits(const consumer_status& before);

  world* world_;
  std::shared_ptr<bool> lifetime_ = std::make_shared<bool>();
  model_environment outside_;
  std::shared_ptr<log_observer> log_;
  channel mailbox_;
  model_receiver receiver_;
  std::vector<std::shared_ptr<model_poller>> pollers_;          ///< Null for one that is not running.
  std::vector<std::map<std::uint64_t, action>> open_questions_; ///< Each action answers its question with an error.
  std::uint64_t questions_ = 0;
  std::optional<detail::supervisor> supervisor_;
  std::vector<action> stop_waiters_;
  duration stalled_{};
  std::int64_t failed_clients_ = 0;
  bool is_stopping_ = false;
  bool is_commanding_ = false;
  std::optional<expected<void>> outcome_;
};

} // namespace weir::test::simulated
