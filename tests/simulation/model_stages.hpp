// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/work.hpp>
#include <weir/runtime/state/region_state.hpp>

/// The stages of the simulated region. Each keeps the sum of a weight for each record, in its own way.
namespace weir::test {

struct model_stages {
  /// The stage `first` has state per key, and stores each sum multiplied by this version.
  std::uint32_t version = 1;
  /// The stage `second` has state per partition: a number, or a map from which it also erases.
  bool has_map = false;

  [[nodiscard]] detail::state_plan plan() const;
  [[nodiscard]] std::unique_ptr<detail::task_work> make_work(const detail::stage_shape& shape) const;
};

/// The sum that a stage has for the records before `end`.
std::int64_t expected_sum(std::int64_t end);

/// What one stored value adds to its stage's sum.
std::int64_t stored_sum(std::uint32_t version, std::string_view bytes);

} // namespace weir::test
