// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/admin/group_lookup.hpp>

namespace weir::detail {

/// Where a reset moves a group's commits.
struct reset_target {
  enum class place : std::uint8_t { beginning, end, time, offset, shift };

  place kind = place::beginning;
  std::int64_t number = 0; ///< The milliseconds since 1970, the offset, or the shift.
};

/// Which partitions a reset moves.
struct reset_scope {
  std::set<std::string> topics{};      ///< If there are none, the partitions that have a commit.
  std::set<std::int32_t> partitions{}; ///< If there are any, only these of each topic.
};

/// What a reset does to one partition.
struct commit_move {
  offset from = no_offset;
  stored_commit to{};
  offset end{};
  bool is_clamped = false;     ///< The target lies outside the log.
  std::int64_t forgotten = 0;  ///< The offsets from `to` on that the metadata covered, and no longer does.
  std::int64_t still_done = 0; ///< Those that a pool's done set still covers.
  bool is_redrives = false;    ///< The metadata is that of a redrive, and not a pool's.
};

struct reset_plan {
  group_snapshot group;
  std::map<topic_partition, commit_move> moves{};
  kafka::topic_map topics{};
};

/// Works out a reset, and changes nothing. With topics, the group need not exist.
expected<reset_plan> plan_reset(kafka::admin& admin, const std::string& group, const reset_scope& scope,
                                reset_target target);

/// Gives the commit that replaces `old`. A start marker stays, because it keeps a replay from beginning again, and
/// tells which partitions were added since. A shift forwards also keeps the rest of a pool's done set or of a redrive's
/// choices, since it asks for no record to be handled again. Other metadata is dropped.
stored_commit moved_commit(const std::string& group, const topic_partition& source, const stored_commit& old, offset to,
                           bool is_shift);

/// Fails if the group has members, or if the consumers of priority buckets keep their offsets in it and are running.
expected<void> require_stopped(kafka::admin& admin, const group_snapshot& group, std::string_view verb);

/// Whether the group's region has time, and the plan would take one of its inputs back or move a rekey topic.
bool is_against_time(const reset_plan& plan);

/// Gives the commands that move a region as the plan would move its group.
std::vector<std::string> rewind_commands(const reset_plan& plan);

/// Stores the plan's commits, unless those of the group have changed since it was made.
expected<void> carry_out(kafka::admin& admin, const reset_plan& plan);

} // namespace weir::detail
