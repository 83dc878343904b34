// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace weir::detail {

/// Ranks priority levels for the next batch. The caller serves the first that has one, and charges it.
///
/// Weights follow start-time fair queueing: a level that had nothing to send saves no credit up for later.
class priority_scheduler {
public:
  /// If it `is_strict`, a greater weight always goes first, except for `least_share` of all records, from 0 to 1.
  priority_scheduler(std::span<const std::int64_t> weights, bool is_strict, double least_share);

  /// There is one weight for each level. Forgets what was sent before.
  void reweigh(std::span<const std::int64_t> weights);

  [[nodiscard]] std::span<const std::size_t> ranking() const { return ranking_; }

  /// `level` has sent records, and those ranked before it had none.
  void charge(std::size_t level, std::size_t records);

private:
  struct account {
    std::int64_t weight = 1;
    double lead = 0; ///< How far the level is ahead of its share, in records for each unit of weight.
    double owed = 0; ///< Records of its least share that it has not had.
  };

  void settle_least_shares(std::size_t level, double records);
  void rank();

  bool is_strict_;
  double least_share_;
  std::vector<account> accounts_;
  std::vector<std::size_t> ranking_;
};

} // namespace weir::detail
