// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/region_effects.hpp>

namespace weir::detail {

/// Keeps a region's counters, gauges and present problem, and reports them to the poller.
class region_reporter {
public:
  explicit region_reporter(region_effects& effects) : effects_{&effects} {}

  void count_reset() { ++counters_.resets; }
  void count_failed_checkpoint() { ++counters_.failed_checkpoints; }
  void count_checkpoint() { ++counters_.checkpoints; }
  void count_checkpoint_bytes(std::size_t bytes) { counters_.checkpoint_bytes += bytes; }
  void count_dead_letters(std::size_t count) { counters_.dead_letters += count; }
  void count(const consumer_counters& more) { counters_ += more; }

  void set_task(const task_status& status) { tasks_[status.source] = status; }
  /// Returns whether the task has ended only now.
  bool set_ended(const topic_partition& lead, bool is_ended) {
    return is_ended ? ended_.insert(lead).second : (ended_.erase(lead), false);
  }
  void forget_ended() { ended_.clear(); }

  void set_state_bytes(std::uint64_t bytes) { gauges_.state_bytes = bytes; }

  void count_snapshots(std::uint64_t count) {
    counters_.snapshots += count;
    if (count > 0)
      report();
  }

  /// A restore has read some bytes of state, and has some left.
  void count_restored_bytes(std::uint64_t read, std::uint64_t left) {
    counters_.restored_bytes += read;
    gauges_.unrestored_bytes = left;
  }

  /// Each of these counts a step that began at `begun`, and ends now.
  void count_restore(instant begun) { counters_.restore_micros += micros_since(begun); }

  void count_commit(instant begun) {
    ++counters_.commits;
    counters_.commit_micros += micros_since(begun);
  }

  void count_drain(instant begun) {
    gauges_.last_drain_micros = micros_since(begun);
    gauges_.longest_drain_micros = std::max(gauges_.longest_drain_micros, gauges_.last_drain_micros);
    counters_.paused_micros += gauges_.last_drain_micros;
  }

  /// Why the region does not run, if a failure is the reason.
  [[nodiscard]] const std::optional<error>& problem() const { return problem_; }
  void set_problem(error reason) { problem_ = std::move(reason); }

  /// Reports that the region runs again, if it had a problem.
  void clear_problem() {
    if (std::exchange(problem_, std::nullopt))
      report();
  }

  void report() const { report_wait(problem_ ? problem_->message : ""); }

  /// Reports what the region waits for. The next report replaces that text.
  void report_wait(std::string text) const {
    effects_->tell(source_commands::report{counters_, std::move(text), gauges_, tasks_, ended_});
  }

private:
  [[nodiscard]] std::uint64_t micros_since(instant begun) const { return micros_between(begun, effects_->now()); }

  region_effects* effects_;
  consumer_counters counters_;
  consumer_gauges gauges_;
  std::optional<error> problem_;
  std::map<topic_partition, task_status> tasks_;
  std::set<topic_partition> ended_;
};

} // namespace weir::detail
