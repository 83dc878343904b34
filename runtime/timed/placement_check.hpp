// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/task_record.hpp>

namespace weir::detail {

/// Checks that equal keys of a task's inputs can meet.
class placement_check {
public:
  /// It keeps what it knows in `known`.
  placement_check(const task_group& group, key_placement& known);

  /// Throws `state_failure` unless one partitioner places this key, and all before it, in this task, and they all begin
  /// with the same `frame`.
  void check(const topic_partition& source, offset at, std::string_view key, std::string_view frame) const;

private:
  std::int32_t partitions_;
  key_placement* known_;
};

} // namespace weir::detail
