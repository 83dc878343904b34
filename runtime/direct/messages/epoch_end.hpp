// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/direct/messages/partition_query.hpp>

namespace weir::detail::direct {

/// A leader's answer to OffsetForLeaderEpoch, for one partition. `topic` points into the response's body.
struct epoch_end {
  std::string_view topic;
  kafka_error code = kafka_error::none;
  std::int32_t partition = 0;
  std::int32_t epoch = no_epoch; ///< The latest epoch of the leader's log that is not after the one asked for.
  offset end = no_offset;        ///< Where that epoch ends.
};

/// Asks where each query's `last_epoch` ends. The queries of a topic must be adjacent.
request epoch_end_request(std::int16_t version, std::span<const partition_query> queries);

/// Refuses more than `max_partitions` partitions.
expected<std::vector<epoch_end>> parse_epoch_ends(std::int16_t version, std::string_view body,
                                                  std::size_t max_partitions);

} // namespace weir::detail::direct
