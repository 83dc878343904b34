// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/batch_limit.hpp>
#include <weir/runtime/region/checkpoint_name.hpp>
#include <weir/runtime/region/retry_tracker.hpp>
#include <weir/runtime/region/task_output.hpp>

namespace weir::detail {

/// A coordinator without its actor: it decides what one poller's region does next. It does one thing at a time, and any
/// failure starts a new epoch, in which all partitions are taken from the store again.
class region_machine {
public:
  region_machine(region_rules rules, region_effects& effects);
  region_machine(const region_machine&) = delete;
  region_machine& operator=(const region_machine&) = delete;
  ~region_machine() = default;

  void hear(source_event next);
  void receive(envelope message);

  /// A member has ended, or cannot be reached.
  void lose_member(const fault& problem);

  /// Checkpoints, and then starts an epoch with the members that there are by then.
  void regroup();

  /// Must follow every other call. Returns when the next step is due.
  instant step();

  [[nodiscard]] region_epoch epoch() const { return epoch_; }

  /// Kafka has the output of the partition's records before this offset, so a replay of them writes none.
  [[nodiscard]] offset output_from(const topic_partition& source) const;

private:
  enum class phase : std::uint8_t {
    idle,
    opening_output,
    taking,
    settling,
    refusing,
    restoring,
    draining,
    capturing,
    offering,
    writing,
    committing,
    completing,
    backing_off,
    ended,
  };

  enum class standing : std::uint8_t {
    wanted,   ///< The members do not have its state.
    staged,   ///< They have, but its start must be stored before it is read.
    starting, ///< The poller has been told to read it.
    flowing,
  };

  enum class regrouping : std::uint8_t { none, wanted, served, due };

  struct owned_partition {
    grant given;
    standing stage = standing::wanted;
    owner_number owner{};
    checkpoint_number last{};
    checkpoint_name stored_as{};
    offset stored = no_offset;
    offset initial = no_offset;
    std::optional<offset> seek_to{}; ///< Where the next checkpoint has it go on.
    bool forgets = false;            ///< That checkpoint drops all its state.
    std::optional<weir::epoch> read_in{};
    std::uint64_t batches = 0;
    std::int32_t partition_count = 0; ///< The most that its topic may have.
    offset output_from = no_offset;
    std::string log_mark{};
  };

  /// Partitions that are taken, and wait for Kafka to say which of their checkpoints count.
  struct adoption {
    std::uint64_t id = 0;
    std::map<topic_partition, restored_partition> taken;
    std::optional<commit_map> commits{};
    instant ask_at{};
  };

  using update_map = std::map<topic_partition, partition_update>;

  // region_machine.cpp
  void enter(phase next, milliseconds timeout = forever);
  void choose_work();
  void follow(source_events::granted& next);
  void follow(source_events::opened& next);
  void follow(source_events::gone& next);
  void follow(source_events::unassigned& next);
  void follow(source_events::region_request& next);
  void follow(fault& next);
  void reset(const fault& problem);
  void reset_on_demand();
  [[nodiscard]] expected<void> check_return_to_start(const offset_map& beginnings) const;
  void answer(std::vector<source_events::region_request>& region_requests, const expected<void>& outcome);
  void reset_for_lateness();
  [[nodiscard]] fault report_lateness() const;
  [[nodiscard]] fault store_fault(const error& reason) const;
  [[nodiscard]] bool any_is(standing stage) const;
  void report();

  template <class Job, class Then>
  void use_store(phase during, milliseconds timeout, Job job, Then then);
  void transact(phase during, transaction_step step, std::function<void()> then);

  // region_delivery.cpp
  void follow(source_events::batch& next);
  void finish_batch(const source_events::batch& handled, const std::vector<record_failure>& notes);
  void write_dead_letter(const source_events::batch& handled, const record_failure& cause, std::function<void()> then);
  void replay_without(const record_place& place, const error& reason);
  void acknowledge(request_id sent);

  // region_adoption.cpp
  void take();
  void ask_for_commits();
  void follow(source_events::commits& next);
  void judge(const commit_map& commits);
  void refuse(const topic_partition& source, owner_number owner, std::optional<checkpoint_name> named,
              const error& reason);
  void restore();
  void report_foreign_commit(const topic_partition& source, const owned_partition& held, bool has_checkpoint);
  [[nodiscard]] expected<void> adopt(const topic_partition& source, owned_partition& held, restored_partition& taken);
  void start(const partition_list& sources);

  // region_refusals.cpp
  void follow(source_events::log_changed& next);
  void follow(source_events::partition_counts& next);
  void store_refusal();
  [[nodiscard]] bool refuses_log(const std::map<topic_partition, restored_partition>& taken);
  [[nodiscard]] expected<void> check_start(const topic_partition& source, const owned_partition& held,
                                           const restored_partition& taken) const;

  // region_checkpoint.cpp
  [[nodiscard]] bool is_checkpoint_due() const;
  void begin_checkpoint();
  void follow(source_events::drained& next);
  [[nodiscard]] static partition_update update_for(const owned_partition& held, offset reached, std::string log_mark);
  void collect(task_id from, captured_state& captured);
  void store_if_captured();
  void complete_updates();
  void resume();
  void write_in_transaction();
  void write(checkpoint_status status, std::function<void()> then);
  void finish_checkpoint();
  [[nodiscard]] std::set<topic_partition> assignment() const;
  [[nodiscard]] stored_commit commit_for(const owned_partition& held, offset next, checkpoint_name name) const;

  region_rules rules_;
  region_effects* effects_;
  retry_tracker failures_{rules_};
  region_epoch epoch_{1};
  phase phase_ = phase::idle;
  std::uint64_t round_ = 0; ///< Rises with each phase, so that late answers show.
  instant deadline_ = never;
  std::map<topic_partition, owned_partition> partitions_;
  std::unique_ptr<adoption> adoption_;
  std::unique_ptr<task_output> edges_; ///< Set once the members of this epoch have been told of it.
  bool is_output_open_ = false;
  std::set<task_id> awaited_;
  std::map<request_id, std::size_t> in_flight_; ///< Each with its number of records.
  std::size_t draining_records_ = 0;
  batch_limit batch_limit_{rules_.drain_timeout, rules_.max_batches};
  std::int64_t delivered_ = 0;        ///< Since the last checkpoint.
  bool has_passed_exhausted_ = false; ///< Since then too. A checkpoint spares later resets that replay.
  instant next_periodic_ = never;
  regrouping regroups_ = regrouping::none;

  std::vector<source_events::region_request> waiting_;   ///< For the next checkpoint.
  std::vector<source_events::region_request> served_;    ///< By the one under way.
  std::vector<source_events::region_request> resets_;    ///< Not begun.
  std::vector<source_events::region_request> resetting_; ///< Until all partitions are read again.

  std::shared_ptr<update_map> updates_;
  timestamp last_time_;
  instant begun_;
  partition_list restoring_;
  std::set<topic_partition> stored_assignment_;
  std::set<topic_partition> unassigned_;
  consumer_counters counters_;
  consumer_gauges gauges_;
  std::map<topic_partition, owner_number> doubted_;   ///< See `refuse`.
  std::map<topic_partition, log_change> log_changes_; ///< Not stored yet.
  std::optional<error> problem_;
  std::optional<error> refusal_; ///< It ends the region at the next step.
};

/// `job(store)` returns an `expected`, whose value goes to `then` unless the round has ended.
template <class Job, class Then>
void region_machine::use_store(phase during, milliseconds timeout, Job job, Then then) {
  enter(during, timeout);
  effects_->use_store([this, round = round_, job = std::move(job),
                       then = std::move(then)](checkpoint_store& store) -> region_effects::continuation {
    return [this, round, then, result = std::make_shared<decltype(job(store))>(job(store))] {
      if (round != round_)
        return;
      if (!*result)
        reset(store_fault(result->error()));
      else if constexpr (std::is_invocable_v<Then>)
        then();
      else
        then(std::move(**result));
    };
  });
}

} // namespace weir::detail
