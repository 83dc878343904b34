// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/owned_partition.hpp>

namespace weir::detail {

/// The partitions that a region owns, and the facts about partitions that must outlive a reset.
class partition_table {
public:
  using topic_counts = std::map<std::string, std::int32_t>;

  /// A region with shared state or a stored assignment owns the global partition from the start.
  partition_table(const region_rules& rules, std::shared_ptr<region_state> state);

  [[nodiscard]] const std::shared_ptr<region_state>& state() const { return state_; }
  /// The size of the state of all partitions.
  [[nodiscard]] std::uint64_t state_bytes() const;
  /// Fails if the local state of an adopted partition has gone to a poller that did not yet know of its loss, or if a
  /// query has found it damaged. No task would notice that while the partition is idle.
  [[nodiscard]] expected<void> check_states() const;

  [[nodiscard]] auto begin() { return owned_.begin(); }
  [[nodiscard]] auto end() { return owned_.end(); }

  /// Returns null if the region does not own the partition.
  [[nodiscard]] owned_partition* find(const topic_partition& source);
  [[nodiscard]] owned_partition& at(const topic_partition& source) { return owned_.at(source); }
  /// Whether the region owns the partition, and has it in that phase.
  [[nodiscard]] bool is(const topic_partition& source, owned_partition::phase wanted) const;
  [[nodiscard]] bool any_is(owned_partition::phase wanted) const;
  /// Returns `no_offset` if the region does not own the partition.
  [[nodiscard]] offset output_from(const topic_partition& source) const;

  /// Adds the partitions that are new. Returns the partition counts that the grants show.
  topic_counts add(std::map<topic_partition, grant> grants);
  /// Returns whether the region owned the partition.
  bool remove(const topic_partition& source) { return owned_.erase(source) > 0; }
  /// Keeps only the grant of each partition, so that all are taken from the store again.
  void reset();

  /// Returns a topic that has more partitions than its checkpoints allow, or an empty string.
  std::string note_partition_counts(const topic_counts& counts);

  /// A command has removed the partitions from the assignment, so the next checkpoint no longer lists them.
  void note_unassigned(const partition_list& sources) { unassigned_.insert(sources.begin(), sources.end()); }
  void note_stored_assignment(std::set<topic_partition> sources) { stored_assignment_ = std::move(sources); }
  /// The stage that has the stored assignment. The region must keep one.
  [[nodiscard]] stage_id assignment_id() const {
    return state_->plan().layout.stages.at(std::string{assignment_stage});
  }
  [[nodiscard]] const std::set<topic_partition>& stored_assignment() const { return stored_assignment_; }
  /// The assignment that a checkpoint with these updates must store.
  [[nodiscard]] std::set<topic_partition>
  assignment_after(const std::map<topic_partition, partition_update>& updates) const;

  /// The group's commit contradicts what the take that gave `owner` has found. Returns whether the take directly before
  /// it found a contradiction too, so that no other group member can have owned the partition in between.
  bool note_contradiction(const topic_partition& source, owner_number owner);

  /// Keeps the first change of each partition's log. The region must store each as a refusal, and then ends.
  void note_log_change(const topic_partition& source, const log_change& change) {
    log_changes_.try_emplace(source, change);
  }
  [[nodiscard]] const std::map<topic_partition, log_change>& log_changes() const { return log_changes_; }

private:
  const region_rules* rules_;
  std::shared_ptr<region_state> state_;
  std::map<topic_partition, owned_partition> owned_;
  std::set<topic_partition> stored_assignment_;
  std::set<topic_partition> unassigned_;
  std::map<topic_partition, owner_number> contradicted_at_;
  std::map<topic_partition, log_change> log_changes_;
};

} // namespace weir::detail
