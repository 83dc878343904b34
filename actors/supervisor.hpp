// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/actors/errand.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/control/commander.hpp>
#include <weir/runtime/control/restart_policy.hpp>

namespace weir::detail {

/// The control actor's pollers. It passes requests on to them and joins their answers, and starts one that has failed
/// again, with the same steering and receivers. When one fails for good, it stops the others.
class supervisor final : public poller_team {
public:
  struct hooks {
    std::function<void(milliseconds, std::function<void()>)> after;
    std::function<void()> on_stopping;
    std::function<void(epitaph)> on_end; ///< The last poller has ended.
  };

  supervisor(caf::event_based_actor* self, std::vector<poller_parts> parts, hooks owner);
  supervisor(const supervisor&) = delete;
  supervisor& operator=(const supervisor&) = delete;
  ~supervisor() override = default;

  /// Takes receivers, a listener, or a poller's report.
  void take(const errand_message& message);
  void stop(milliseconds timeout);
  void collect_status(std::function<void(const consumer_status&)> then);
  void count_refusal() { ++earlier_.refused_commands; }

  [[nodiscard]] const steering& course() const override { return course_; }
  void commit(milliseconds timeout, completion then) override;
  void collect_claims(std::function<void(const claim&)> then) override;
  void change(const course_change& wanted, completion then) override;
  void replace(const steering& next, std::function<void()> then) override;
  void after(milliseconds delay, std::function<void()> action) override { owner_.after(delay, std::move(action)); }

private:
  enum class phase : std::uint8_t { running, replacing, stopping, ended };

  struct poller {
    restart_policy policy;
    caf::actor handle{}; ///< Null while it is not running.
    poller_report last{};
    expected<void> outcome{}; ///< Of its last run, until it starts again.
    std::uint64_t starts = 0;
  };

  template <class Reply, class Total, class Request, class Otherwise>
  void ask_all(const Request& request, Otherwise otherwise, std::function<void(const Total&)> then);
  template <class Message>
  void tell_all(const Message& message);

  void watch(const caf::actor& other);
  void adopt(poller_parts parts);
  void start_again(std::size_t index);
  void hand_on(const poller& ended) const;
  void on_down(const caf::actor_addr& address, const caf::error& reason);
  void on_failure(std::size_t index);
  void move_on_if_idle();
  void start_successors();
  void note_progress(const poller_report& report);
  [[nodiscard]] consumer_status complete(consumer_status joined) const;

  caf::event_based_actor* self_;
  hooks owner_;
  steering course_;
  std::vector<poller> pollers_;
  phase phase_ = phase::running;
  steering successor_;
  std::function<void()> on_replaced_;
  std::vector<attach_receivers> receivers_;
  std::size_t vacancies_ = 0;
  caf::actor listener_;
  consumer_counters earlier_; ///< Of pollers that have been replaced, and of commands.
  std::set<topic_partition> unfinished_;
  std::uint64_t reports_ = 0;
};

} // namespace weir::detail
