// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/runtime/kafka/types.hpp>

namespace weir::detail {

/// Reads a group's commits with a client of its own, which never subscribes or commits. It needs only Describe on the
/// group, and blocks.
expected<commit_map> peek_at_commits(settings options, const std::string& group, const partition_list& sources);

/// Gives the commits of `watched_group`, and logs which partitions have none.
expected<offset_map> read_watched_group(const settings& options, const partition_list& sources);

} // namespace weir::detail
