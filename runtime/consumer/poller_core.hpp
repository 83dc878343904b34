// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/timers.hpp>
#include <weir/runtime/consumer/client_closer.hpp>
#include <weir/runtime/consumer/dead_letter_writer.hpp>
#include <weir/runtime/consumer/fetch_check.hpp>
#include <weir/runtime/consumer/offset_policy.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/consumer/stage_report.hpp>
#include <weir/runtime/consumer/stall_watch.hpp>
#include <weir/runtime/consumer/topic_watch.hpp>

namespace weir::detail {

/// A poller without its actor: it owns the Kafka clients, and drives the parts that fetch, deliver and commit. No call
/// blocks, and a `poll_once` must follow every call that changes something.
class poller_core final : private dispatch_effects,
                          private kafka::fetch_demand,
                          private stall_effects,
                          private policy_effects {
public:
  poller_core(poller_parts parts, poller_port& port);
  poller_core(const poller_core&) = delete;
  poller_core& operator=(const poller_core&) = delete;
  ~poller_core() override;

  /// The first receiver starts the reading.
  void add_receiver(receiver_id receiver);
  void remove_receiver(receiver_id receiver, const std::string& reason);
  /// Counts receivers that an earlier poller lost. If there are any, the reading starts, as it does for a receiver.
  void add_missing_receivers(std::size_t count);
  void answer(request_id sent, const std::optional<std::string>& failure, failure_cause cause = failure_cause::failed);
  void obey(const source_command& next);
  void hear_pool(receiver_id pool, stage_report report);
  void commit(milliseconds timeout, completion then);

  /// Committing, and then closing, each wait no longer than `patience` for Kafka.
  void stop(milliseconds timeout, milliseconds patience = forever);

  /// See `assignment_snapshot`.
  assignment_snapshot snapshot_assignment();

  /// Applies a command. `then` runs when the partitions that are no longer selected have been released, and Kafka has
  /// had its time to commit the seeks. Its snapshot holds the partitions that have moved.
  void change(const desired_state_change& wanted, const std::function<void(const assignment_snapshot&)>& then);

  /// Does a bounded amount of work. Returns when the next poll is due, unless the waker fires first.
  instant poll_once();

  /// After the poller has ended, this gives the state at its last commit.
  [[nodiscard]] consumer_status status();

  /// Whether `until_end` has nothing left to do for the present assignment.
  [[nodiscard]] bool is_finished() const;
  [[nodiscard]] bool has_ended() const { return phase_ == phase::ended; }
  [[nodiscard]] const expected<void>& outcome() const { return outcome_; }
  [[nodiscard]] bool is_failure_lasting() const;
  [[nodiscard]] const settings& options() const { return *context_.options; }
  [[nodiscard]] waker& wakeup() const { return *wakeup_; }

private:
  enum class phase : std::uint8_t { waiting, running, stopping, closing, ended };

  void deliver(receiver_id receiver, request_id sent, const packed_batch& batch) override;
  void start_fetching(const topic_partition& source, offset from) override;
  void stop_fetching(const topic_partition& source) override;
  void pause_fetching(const topic_partition& source) override;
  void settled(const topic_partition& source, const settlement& result) override;

  [[nodiscard]] bool wants_any() const override { return dispatcher_.wants_batches(); }
  [[nodiscard]] std::size_t blocks_wanted(const topic_partition& source) const override {
    return dispatcher_.batches_wanted(source);
  }
  [[nodiscard]] bool is_awaited(const topic_partition& source) const override {
    return dispatcher_.is_awaited(source, context_.now);
  }

  [[nodiscard]] offset known_end(const topic_partition& source) const override {
    return fetcher_of(source).known_end(source);
  }
  [[nodiscard]] bool is_stall_explained(const topic_partition& source) const override;
  expected<std::unique_ptr<kafka::fetcher>> make_fetcher() override;
  void discard(std::unique_ptr<kafka::fetcher> client) override;
  void replace_fetcher(const topic_partition& source) override;
  void report_damage(const topic_partition& source, const std::string& problem) override;

  [[nodiscard]] bool is_settled() const override { return watch_.is_settled() && assignment_.is_steady(); }
  [[nodiscard]] bool is_closing() const override { return phase_ >= phase::closing; }
  [[nodiscard]] bool is_at_end(const topic_partition& source) override;
  void defer_change(std::function<void()> action) override { changes_.push_back(std::move(action)); }
  void run_at(instant due, std::function<void()> action) override { deadlines_.add(due, std::move(action)); }

  void begin();
  instant work();
  std::vector<std::size_t> take_fetched();
  [[nodiscard]] kafka::fetcher& fetcher_of(const topic_partition& source) const {
    return *connections_.fetchers[dispatcher_.level_of(source)];
  }
  void serve_clients();
  void serve_fetchers();
  void follow_group(const assignment_event& event);
  void handle_fetched(kafka::fetched next);
  void note_fetch_stop(const topic_partition& source);
  void fall_back(const topic_partition& source, const std::string& problem);
  void note_fallback(std::string reason);
  void renew_fetcher(std::size_t level);
  void note_fetch_problem(const topic_partition& source, const error& problem);
  void fail_if_all_denied();
  void close_clients();
  instant await_close();
  void answer_changes();
  [[nodiscard]] consumer_state state() const;
  void explain_stall(partition_status& partition) const;

  environment* outside_;
  std::shared_ptr<waker> wakeup_;
  connections connections_;
  dispatch_rules rules_;
  std::size_t allowance_;
  dispatcher dispatcher_;
  poller_context context_;
  assignment assignment_;
  topic_watch watch_;
  dead_letter_writer dead_letter_writer_{context_};
  fetch_check check_{context_, assignment_};
  stall_watch stalls_{context_, *this};
  std::unique_ptr<offset_policy> policy_;
  timers deadlines_;
  bool is_successor_;
  std::string awaited_; ///< See `poller_parts`.
  phase phase_ = phase::waiting;
  instant events_deferred_until_; ///< Rebalance events wait until then. See `assignment_snapshot`.
  instant last_release_;
  std::vector<std::function<void()>> changes_; ///< See `defer_change`.
  milliseconds patience_ = forever;
  instant next_service_;
  instant stop_by_ = never;
  std::string connection_problem_;
  std::string fallback_reason_; ///< Why new fetchers are librdkafka's, though the options do not ask for that.
  std::map<receiver_id, stage_report> pools_;
  std::map<std::string, std::uint64_t> acknowledged_by_priority_;
  bool was_full_ = false;
  std::map<topic_partition, error> fetch_problems_;
  std::vector<partition_status> last_partitions_;
  expected<void> outcome_;
  std::optional<client_closer> client_closer_;
};

} // namespace weir::detail
