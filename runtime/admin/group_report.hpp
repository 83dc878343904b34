// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/admin/group_lookup.hpp>
#include <weir/runtime/admin/oldest_records.hpp>

namespace weir::detail {

/// Where a group stands in one partition. An offset that is absent or not known is `no_offset`.
struct partition_report {
  offset commit = no_offset;
  offset beginning = no_offset;
  offset end = no_offset;
  std::optional<kafka::group_member> owner{}; ///< Without its partitions.
  std::int64_t done_ahead = 0;                ///< The offsets beyond the commit that a pool's done set covers.
  oldest_record oldest{};
  std::optional<error> problem{}; ///< Why the log's offsets are not known.

  /// The end less the commit, as Kafka's own tools have it.
  [[nodiscard]] std::optional<std::int64_t> lag() const {
    return commit == no_offset || end == no_offset ? std::nullopt : std::optional{end - commit};
  }
};

struct group_report {
  group_snapshot group;
  timestamp time; ///< When the ends were read.
  instant taken;  ///< The same moment, on a clock that does not jump.
  std::map<topic_partition, partition_report> partitions{};
};

/// Reports on every partition of `topics` or, if there are none, of the topics in which the group has a commit or an
/// owner. It fails if the group or one of `topics` does not exist.
expected<group_report> report_group(kafka::admin& admin, const std::string& group, const std::set<std::string>& topics);

/// Fills in each `oldest`. What `earlier` has found at a commit that has not moved since is not fetched again.
void add_oldest_records(const settings& options, group_report& report, const group_report* earlier = nullptr);

/// One line of `weir groups list`.
struct group_summary {
  std::string name;
  std::string state;
  std::optional<std::int64_t> members{};
  std::optional<std::int64_t> lag{}; ///< Absent without a commit, or if the end of some partition is not known.
  std::set<std::string> topics{};
  std::optional<error> problem{}; ///< Why only the name and the state are known.
};

expected<std::vector<group_summary>> summarise_groups(kafka::admin& admin);

/// The offsets beyond a commit that its done set covers, or 0 if it has no set that a consumer would accept.
std::int64_t count_done_ahead(const std::string& group, const topic_partition& source, const stored_commit& commit);

} // namespace weir::detail
