// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/admin.hpp>

namespace weir::detail {

/// What a group's coordinator has of it.
struct group_snapshot {
  std::string name;
  kafka::group_description described{};
  commit_map commits{};

  [[nodiscard]] bool exists() const { return described.state != kafka::group_state::dead; }

  /// Whether it is known to have members.
  [[nodiscard]] bool is_live() const;

  /// Whether a region has made one of its commits.
  [[nodiscard]] bool is_regions() const;
};

/// Looks up groups on either protocol, also with a librdkafka that knows only the classic one.
expected<kafka::results<group_snapshot>> look_up_groups(kafka::admin& admin, const std::set<std::string>& groups);

/// Succeeds for a group that does not exist, too.
expected<group_snapshot> look_up_group(kafka::admin& admin, const std::string& group);

error no_such_group(const std::string& group);

} // namespace weir::detail
