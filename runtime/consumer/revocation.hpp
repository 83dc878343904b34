// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/committer.hpp>

namespace weir::detail {

/// Readies draining partitions for their next owner, by a deadline: it waits for the batches in flight, tells the
/// listener, and commits. In a region it waits for a checkpoint instead, and only that must succeed. A step that is
/// late is reported, and the next one still runs.
class revocation {
public:
  /// The listener hears of the `announced` partitions only. The commit takes no longer than `patience`.
  revocation(poller_context& context, committer& commits, partition_list sources, partition_list announced,
             instant deadline, milliseconds patience);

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
  enum class phase : std::uint8_t { draining, checkpointing, checkpointed, telling, told, committing, done };

  /// Shared with the callbacks, which may outlive the handover.
  struct progress {
    phase stage = phase::draining;
    expected<void> outcome;
  };

  [[nodiscard]] bool is_drained() const;
  [[nodiscard]] error report_late_receivers() const;
  instant await_checkpoint();
  void tell_listener();

  poller_context* context_;
  committer* commits_;
  partition_list sources_;
  partition_list announced_;
  instant drain_by_;
  instant deadline_;
  milliseconds patience_;
  std::shared_ptr<progress> progress_ = std::make_shared<progress>();
};

} // namespace weir::detail
