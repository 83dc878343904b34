// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/state/region_state.hpp>
#include <weir/runtime/state/state_limits.hpp>
#include <weir/runtime/state/state_upgrade.hpp>

namespace weir::detail {

/// Brings the backends of some partitions up to their last checkpoints. It reads from the store only what they lack,
/// in steps of a bounded size, so that its owner sees the progress and can give up at any time.
class state_load {
public:
  struct target {
    std::shared_ptr<state_lease> lease;
    run_list chain;
    std::optional<checkpoint_mark> mark; ///< Absent if the partition starts with empty state.
    state_upgrade upgrade{};             ///< Set by the steps.
  };

  struct progress {
    bool is_finished = false;
    std::uint64_t read_bytes = 0; ///< By this step.
    std::uint64_t unread_bytes = 0;
    std::vector<std::string> notes{}; ///< Lines for the log.
  };

  state_load(std::shared_ptr<const region_state> state, std::vector<target> targets, const state_limits& limits)
      : state_{std::move(state)}, targets_{std::move(targets)}, limits_{limits} {}

  /// It blocks. It passes over a partition whose lease has been released.
  expected<progress> step(checkpoint_store& store);

  /// Only a load that has finished may be asked.
  [[nodiscard]] std::vector<target>& targets() { return targets_; }

private:
  struct unread_run {
    state_lease* lease;
    const run_info* run;
    std::uint32_t chunk;
  };

  expected<void> open_some(progress& made);
  expected<void> read_some(checkpoint_store& store, progress& made);
  expected<void> check_some();

  std::shared_ptr<const region_state> state_;
  std::vector<target> targets_;
  state_limits limits_;
  std::size_t opened_ = 0;
  std::deque<unread_run> unread_;
  std::size_t checked_ = 0;
  bool is_checking_ = false; ///< The upgrade of the next target has begun.
};

} // namespace weir::detail
