// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/offset_policy.hpp>

namespace weir::detail {

/// Readies partitions for their next owner, by a deadline: it waits for the policy to drain them, tells the listener,
/// and commits. A phase that is late is reported, and the next one still runs.
class revocation {
public:
  /// The listener hears of the `announced` partitions only. The commit takes no longer than `patience`.
  revocation(poller_context& context, partition_list sources, partition_list announced, instant deadline,
             milliseconds patience);

  /// Returns when the next step is due.
  instant step();

  /// The listener has heard that the partition is lost, so it must not hear that it is revoked.
  void note_lost(const topic_partition& source) { std::erase(announced_, source); }

  [[nodiscard]] instant deadline() const { return deadline_; }
  [[nodiscard]] bool is_done() const { return progress_->stage == phase::done; }
  [[nodiscard]] bool has_told_listener() const { return progress_->stage >= phase::telling; }
  [[nodiscard]] const partition_list& sources() const { return sources_; }
  [[nodiscard]] const expected<void>& outcome() const { return progress_->outcome; }

private:
  enum class phase : std::uint8_t { draining, telling, told, committing, done };

  /// Shared with the callbacks, which may outlive the revocation.
  struct progress {
    phase stage = phase::draining;
    expected<void> outcome;
  };

  void tell_listener();

  poller_context* context_;
  partition_list sources_;
  partition_list announced_;
  instant drain_by_;
  instant deadline_;
  milliseconds patience_;
  offset_policy::drain_check check_drain_; ///< Empty until the first step.
  std::shared_ptr<progress> progress_ = std::make_shared<progress>();
};

} // namespace weir::detail
