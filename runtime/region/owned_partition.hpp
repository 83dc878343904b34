// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/held_state.hpp>
#include <weir/runtime/region/region_effects.hpp>

namespace weir::detail {

/// What a region knows about one partition in one epoch: its last checkpoint, where it goes on, and whether it is read.
class owned_partition {
public:
  enum class phase : std::uint8_t {
    wanted,   ///< The tasks do not have its state yet.
    staged,   ///< The tasks have its state, but a checkpoint must store its start before it is read.
    starting, ///< The poller is told to read it, and has not confirmed that yet.
    flowing,  ///< The poller delivers its batches.
  };

  owned_partition(const region_rules& rules, grant given, std::shared_ptr<state_lease> lease)
      : rules_{&rules}, given_{std::move(given)}, state_{std::make_unique<held_state>(std::move(lease))} {}

  [[nodiscard]] held_state& state() const { return *state_; }

  [[nodiscard]] bool is(phase wanted) const { return phase_ == wanted; }
  [[nodiscard]] const grant& granted() const { return given_; }
  [[nodiscard]] owner_number owner() const { return owner_; }
  /// The offset at which the region first read the partition.
  [[nodiscard]] offset initial() const { return initial_; }
  /// The offset of the last checkpoint, or `no_offset`.
  [[nodiscard]] offset stored() const { return stored_; }
  /// Where reading goes on if the partition is closed: at the target of a seek, or else at the last checkpoint.
  [[nodiscard]] offset resume_at() const { return seek_to_.value_or(stored_); }
  /// The state on which the next checkpoint builds.
  [[nodiscard]] state_id base_state() const { return drops_state_ ? state_id{} : stored_state_; }
  /// Kafka already has the output of the records before this offset.
  [[nodiscard]] offset output_from() const { return output_from_; }
  [[nodiscard]] const std::string& log_mark() const { return log_mark_; }
  /// Of a task's lead: Kafka has the output of the timers before this place; see `task_capture::clock`.
  [[nodiscard]] const std::string& clock() const { return clock_; }
  void set_clock(std::string clock) { clock_ = std::move(clock); }

  /// Replaces the group's commit in the grant by one that was read after the partition was taken.
  void note_commit(const stored_commit& found);
  /// Returns whether the topic now has more partitions than the checkpoints allow.
  bool note_partition_count(std::int32_t count);

  /// Makes the next restore drop the partition's state, and go back to the initial offset.
  void return_to_initial() { drops_state_ = true; }
  [[nodiscard]] bool drops_state() const { return drops_state_; }
  /// Makes the next checkpoint store this offset in place of the one that was reached.
  void seek(offset target) { seek_to_ = target; }
  /// The next checkpoint is its last.
  void note_leaving() { is_leaving_ = true; }
  [[nodiscard]] bool is_leaving() const { return is_leaving_; }

  /// Goes on from what the store has. `is_in_assignment` says whether the stored assignment lists the partition, and
  /// `line` is random.
  void adopt(const topic_partition& source, const restored_partition& taken, bool is_in_assignment, std::uint64_t line);

  /// It counts as wanted again from the first call to the second, while nodes are sent its state.
  void note_sending() { phase_ = phase::wanted; }
  void note_sent() { phase_ = seek_to_ ? phase::staged : phase::starting; }

  /// The poller is being told to read the partition, so its batches count from 0 again. Those that
  /// come before `note_opened` are from an earlier start.
  void expect_first_batch();
  /// The poller has confirmed that it reads the partition.
  void note_opened() { phase_ = phase::flowing; }
  /// Returns whether the batch directly follows the one before.
  bool accept(const packed_batch& batch);

  /// Whether a seek takes it away from where it has read. Its log mark is then void.
  [[nodiscard]] bool is_moved() const {
    return seek_to_ && (phase_ == phase::flowing || (stored_ != no_offset && seek_to_ != stored_));
  }

  /// The partition's part of a checkpoint, without the state. `reached` is the offset after its last batch.
  [[nodiscard]] partition_update make_update(offset reached) const;
  [[nodiscard]] bool is_changed_by(const partition_update& update) const;
  /// A partition with a seek stays closed until its new offset is stored. Returns whether the poller must close it.
  bool close_for_seek();
  /// The store has the update. Returns whether that completes a seek, so that the poller must start the partition.
  bool note_stored(const partition_update& update);

  /// The checkpoint that `update` will become.
  [[nodiscard]] checkpoint_mark mark_for(const partition_update& update, timestamp time) const {
    return {owner_, following(last_), update.next, time, false, update.state()};
  }

  /// The commit that names the last checkpoint.
  [[nodiscard]] stored_commit last_commit() const;
  /// The commit that names the checkpoint which `update` will become.
  [[nodiscard]] stored_commit commit_for(const partition_update& update) const;

private:
  const region_rules* rules_;
  grant given_;
  std::unique_ptr<held_state> state_;
  phase phase_ = phase::wanted;
  owner_number owner_{};
  checkpoint_number last_{};
  checkpoint_name stored_as_{};
  state_id stored_state_{};
  std::uint64_t line_ = 0;
  offset stored_ = no_offset;
  offset initial_ = no_offset;
  std::optional<offset> seek_to_;
  bool drops_state_ = false; ///< The next checkpoint removes all stored state of the partition.
  std::optional<weir::epoch> read_in_;
  std::uint64_t batches_ = 0;
  std::int32_t partition_count_ = 0; ///< The most partitions that the checkpoints allow the topic to have.
  offset output_from_ = no_offset;
  std::string log_mark_;
  std::string clock_;
  bool is_leaving_ = false;
};

} // namespace weir::detail
