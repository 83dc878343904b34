// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/region_effects.hpp>

namespace weir::detail {

/// Counts a region's failures until a checkpoint gets past them. It decides how long a reset backs off, which records
/// have used up their attempts, and when the region ends.
class retry_tracker {
public:
  explicit retry_tracker(const region_rules& rules) : rules_{&rules} {}

  /// Gives the wait before the reset, or the error that ends the region.
  expected<milliseconds> note(const fault& problem);

  /// A checkpoint with these offsets is stored. The offsets cover all partitions whose state the tasks have.
  void note_checkpoint(const offset_map& offsets);

  /// The tasks have handled a partition's records up to this one.
  void note_handled(const record_place& last);

  /// The record becomes a dead letter, and is left out of each replay until a checkpoint has passed it.
  void mark_exhausted(const topic_partition& source, const record_failure& cause);

  /// The record's dead letter is in Kafka, and no reset takes it back, so a replay must not write it again.
  void note_written(const topic_partition& source, const record_failure& cause);
  [[nodiscard]] bool is_written(const record_place& place) const { return written_.contains(place); }

  /// The records of a batch that a replay must leave out.
  [[nodiscard]] std::vector<record_failure> exhausted(const packed_batch& batch) const;
  [[nodiscard]] const std::map<record_place, record_failure>& all_exhausted() const { return exhausted_; }

private:
  expected<void> count_task_failure(const fault& problem);

  const region_rules* rules_;
  std::int64_t resets_ = 0;
  std::int64_t backoffs_ = 0;
  std::optional<record_place> last_failed_;
  std::optional<record_place> awaited_; ///< The record for whose failure the backoff has last doubled.
  std::map<record_place, std::int64_t> attempts_;
  std::map<record_place, record_failure> exhausted_;
  std::set<record_place> written_;
};

} // namespace weir::detail
