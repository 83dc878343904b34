// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

namespace weir::detail {

/// A set of offsets, kept as ranges that neither overlap nor touch. A range excludes its end.
class offset_ranges {
public:
  void add(offset from, offset to);
  void erase(offset from, offset to);

  /// The first offset from `at` on that is not in the set.
  [[nodiscard]] offset next_gap(offset at) const;
  [[nodiscard]] bool contains(offset at) const { return next_gap(at) > at; }
  [[nodiscard]] bool intersects(offset from, offset to) const;

  /// The end of the last range, or `no_offset`.
  [[nodiscard]] offset limit() const { return ranges_.empty() ? no_offset : ranges_.rbegin()->second; }
  [[nodiscard]] bool empty() const { return ranges_.empty(); }
  [[nodiscard]] std::size_t size() const { return ranges_.size(); }

  /// Each element is the start and the end of a range.
  [[nodiscard]] auto begin() const { return ranges_.begin(); }
  [[nodiscard]] auto end() const { return ranges_.end(); }

  friend bool operator==(const offset_ranges&, const offset_ranges&) = default;

private:
  std::map<offset, offset> ranges_;
};

} // namespace weir::detail
