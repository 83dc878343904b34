// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>
#include <weir/runtime/direct/messages/api.hpp>

#include <span>

namespace weir::detail::direct {

/// One partition of a Fetch or an OffsetForLeaderEpoch request.
struct partition_query {
  std::string_view topic;
  topic_id id{};
  std::int32_t partition = 0;
  std::int32_t leader_epoch = no_epoch; ///< The broker refuses the query if it leads in another epoch.
  offset position;                      ///< Where to fetch.
  std::int32_t last_epoch = no_epoch;   ///< The epoch whose end is wanted.
};

/// Splits queries where the topic changes. A topic may have several runs, which keeps the order of the partitions.
inline std::vector<std::span<const partition_query>> runs_of_topics(std::span<const partition_query> queries) {
  std::vector<std::span<const partition_query>> runs;
  for (std::size_t begin = 0, end = 1; begin < queries.size(); ++end) {
    if (end == queries.size() || queries[end].topic != queries[begin].topic) {
      runs.push_back(queries.subspan(begin, end - begin));
      begin = end;
    }
  }
  return runs;
}

} // namespace weir::detail::direct
