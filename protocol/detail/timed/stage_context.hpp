// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/timed/timed_node.hpp>
#include <weir/protocol/detail/timed/timer_queue.hpp>

#include <deque>

namespace weir::detail {

/// The receivers of one stream, apart from its types.
struct port_base {
  virtual ~port_base() = default;
};

/// Leaves the stages after one of them has noted a failure in `task_scope::verdicts`.
struct step_failure : std::exception {
  explicit step_failure(const timed_node& node) : stage{&node} {}

  const timed_node* stage;
};

/// What the stages of one task share. A *step* of the task takes one record, or one timer, through all of them.
class task_scope {
public:
  virtual ~task_scope() = default;

  /// Writes a record as the role of the stage says.
  virtual void write(const stage_context& by, const raw_record& next) = 0;
  /// Makes a dead letter of the present record or, in a timer's step, of `derived`, which may be null.
  virtual void set_aside_late(const std::string& reason, const raw_record* derived) = 0;
  /// Gives a stage that was made earlier.
  virtual timed_stage& stage_at(std::uint32_t index) = 0;

  std::int32_t partition = 0;
  event_time max_lag = 0;     ///< The greatest of the stages' lags.
  bool passes_inputs = false; ///< Whether it may go on without a quiet input.
  std::map<timed_edge, std::unique_ptr<port_base>> ports;

  event_time watermark = no_time;
  event_time wall_time = 0;
  event_time next_due = end_of_time; ///< No timer in event time falls due before this watermark.
  event_time next_wall_due = end_of_time;
  std::uint64_t late_records = 0;
  std::uint64_t fired_timers = 0;

  // The present step.
  const std::string* topic = nullptr;
  offset at = no_offset;
  std::size_t record_bytes = 0;
  bool has_effects = false; ///< It has changed state or written output, which only a reset takes back.
  std::vector<std::pair<event_time*, event_time>> old_marks; ///< The marks that it has raised, and what they were.

  /// Where a stage notes its failure. It is made anew, in the same place, after each.
  ack_state& verdicts() { return *verdicts_; } // NOLINT(bugprone-unchecked-optional-access): a task makes it first.
  void renew_verdicts(const ack_state::policy& policy) { verdicts_.emplace(policy); }

private:
  std::optional<ack_state> verdicts_;
};

/// A stage at which records enter a task. Its calls throw `step_failure`.
class entry_stage : public timed_stage {
public:
  /// Gives the record's time, or `no_time`. The bytes must last until `pass`.
  virtual event_time decode(const raw_record& next) = 0;
  /// The decoded record's key as state has it, and as a rekey places it.
  virtual std::optional<std::string_view> key() = 0;
  /// The bytes in front of that record's key in Kafka that name its schema, if there are any.
  virtual std::string_view key_frame() { return {}; }
  virtual void pass(event_time time) = 0;
};

/// A part of a stage's state, apart from its type.
struct stage_cache {
  std::function<shared_entries()> capture;
  std::function<std::size_t()> bytes = [] { return std::size_t{}; };
  std::function<void(std::size_t, std::vector<std::size_t>&)> list_busy = [](auto, auto&) {};
  std::function<void(std::size_t, std::size_t)> shrink_to = [](auto, auto) {};
};

/// What timers are for. The numbers are stored, and order the timers of one stage and time.
enum class timer_kind : std::uint8_t { results, cleanup, wall_results, wall_cleanup };

using timer_handler = std::function<void(event_time at, std::optional<std::string_view> key)>;

/// One stage of one task, apart from its types: its clock, its timers, and where its state is.
class stage_context {
public:
  struct timers {
    timer_kind kind;
    timer_queue queue;
    timer_handler on_fire;

    [[nodiscard]] bool is_wall() const { return kind >= timer_kind::wall_results; }
  };

  stage_context(task_scope& scope, const timed_node& about, std::shared_ptr<const checkpoint_reader> reader);

  [[nodiscard]] event_time watermark() const { return std::max(floor, task.watermark - node.lag); }

  /// Has the task capture a `value_cache`, or what has its calls, and keep it within its memory.
  template <class Cache>
  void add_cache(Cache& cache) {
    caches.push_back(
        {[&cache] { return cache.capture(); }, [&cache] { return cache.bytes(); },
         [&cache](std::size_t min_bytes, std::vector<std::size_t>& sizes) { cache.list_busy(min_bytes, sizes); },
         [&cache](std::size_t wanted, std::size_t kept_from) { cache.shrink_to(wanted, kept_from); }});
  }
  void add_entries(task_entries& entries);

  /// A stage adds its timers in the order of their kinds.
  timers& add_timers(timer_kind kind, timer_handler on_fire);
  void set_timer(timers& kind, event_time at, std::optional<std::string_view> key);
  /// Fires the first timer, and returns false if that was cancelled.
  bool fire(timers& kind);
  /// Fires the timers that a handler has set in the past.
  void fire_past() {
    if (has_past_ && !is_firing_past_)
      fire_all_past();
  }

  /// Raises `mark`, unless the present record is rejected later.
  void raise_mark(event_time time) {
    if (time > mark)
      task.old_marks.emplace_back(&mark, std::exchange(mark, time));
  }

  /// Throws `step_failure`, or `state_failure` if a handler has caught one, unless `is_done`.
  void require_done(bool is_done) const;
  [[noreturn]] void fail(failure_cause cause, std::string reason) const;
  /// Stops the region.
  [[noreturn]] void stop(errc code, const std::string& why);

  task_scope& task;
  const timed_node& node;
  std::shared_ptr<const checkpoint_reader> checkpoint;
  task_context states;  ///< For entries of the stage's type and version.
  task_context indexes; ///< For Weir's own entries.
  std::vector<stage_cache> caches;
  std::deque<timers> all_timers;
  /// Its watermark at the last checkpoint. A longer grace in a stage before it must not open its windows again.
  event_time floor = no_time;
  event_time mark = no_time; ///< A time that the task stores for the stage.

private:
  void fire_all_past();

  bool has_past_ = false;
  bool is_firing_past_ = false;
};

} // namespace weir::detail
