// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/direct/messages/partition_query.hpp>

namespace weir::detail::direct {

/// From this version on, a Fetch names its topics by their ids.
inline constexpr std::int16_t fetch_by_id = 13;

struct fetch_parameters {
  std::int32_t max_wait_ms = 0;
  std::int32_t min_bytes = 1;
  std::int32_t max_bytes = 0;
  std::int32_t partition_max_bytes = 0;
  bool is_read_committed = true;
};

struct aborted_transaction {
  std::int64_t producer = 0;
  offset first;
};

/// The views point into the response's body.
struct fetch_response {
  struct partition {
    std::string_view topic; ///< Before `fetch_by_id`.
    topic_id id{};          ///< From `fetch_by_id` on.
    std::int32_t index = 0;
    kafka_error code = kafka_error::none;
    offset high_watermark = no_offset;
    offset last_stable = no_offset;
    std::vector<aborted_transaction> aborted{};
    std::int32_t preferred_replica = no_broker;
    std::string_view batches{};
  };

  std::int32_t throttle_ms = 0;
  kafka_error code = kafka_error::none;
  std::vector<partition> partitions;
};

/// Makes a full fetch, outside any session. The broker fills its response in the order of `queries`.
request fetch_request(std::int16_t version, const fetch_parameters& wanted, std::span<const partition_query> queries);

/// Refuses more than `max_partitions` partitions. It does not look into the record batches.
expected<fetch_response> parse_fetch(std::int16_t version, std::string_view body, std::size_t max_partitions);

} // namespace weir::detail::direct
