// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

#include <chrono>

namespace weir::test::scripted {

enum class api : std::uint8_t { fetch = 1, metadata = 3, api_versions = 18, epoch_end = 23 };

/// The Kafka errors that the broker gives by itself.
namespace code {
inline constexpr std::int16_t out_of_range = 1;
inline constexpr std::int16_t unknown_partition = 3;
inline constexpr std::int16_t no_leader = 5;
inline constexpr std::int16_t not_leader = 6;
inline constexpr std::int16_t unsupported_version = 35;
inline constexpr std::int16_t fenced_epoch = 74;
inline constexpr std::int16_t unknown_epoch = 75;
inline constexpr std::int16_t unknown_topic_id = 100;
} // namespace code

/// Stands for a topic's 16 bytes. 0 is no id.
using topic_number = std::int64_t;

/// The latest version of each request that a broker offers.
using version_caps = std::map<api, std::int16_t>;

/// Any request. Fields that it lacks keep their defaults.
struct request {
  struct partition {
    topic_partition source; ///< The broker looks up the name if the request has only the id.
    topic_number id = 0;
    std::int32_t current_epoch = -1;
    std::int32_t last_epoch = -1; ///< A fetch's last fetched epoch, or the epoch whose end is wanted.
    std::int64_t from = -1;
    std::int64_t log_start = -1;
    std::int32_t max_bytes = 0;
  };

  api key = api::api_versions;
  std::int16_t version = 0;
  std::int32_t correlation = 0;
  std::string client_id;
  std::int32_t replica = -1;
  std::int32_t max_wait_ms = 0;
  std::int32_t min_bytes = 0;
  std::int32_t max_bytes = 0;
  bool is_read_committed = false;
  std::int32_t session = 0;
  std::int32_t session_epoch = -1;
  std::string rack;
  std::vector<partition> partitions;
  std::vector<std::string> topics;
  bool wants_all_topics = false;
  bool may_create_topics = false;

  std::uint16_t port = 0;     ///< Where it arrived.
  std::size_t connection = 0; ///< Counts the cluster's connections.
  std::chrono::steady_clock::time_point time;

  /// Gives null if the request does not ask for the partition.
  [[nodiscard]] const partition* find(const topic_partition& source) const;
};

struct aborted_range {
  std::int64_t producer = 0;
  std::int64_t first = 0;
  std::int64_t marker = 0;
};

/// Any response. Fields that it lacks are not sent.
struct response {
  struct partition {
    topic_partition source;
    topic_number id = 0;
    std::int16_t error = 0;
    std::int32_t leader = -1;
    std::int32_t epoch = -1;
    std::int64_t epoch_end = -1;
    std::int64_t high_watermark = -1;
    std::int64_t last_stable = -1;
    std::vector<aborted_range> aborted{};
    std::int32_t preferred_replica = -1;
    std::string batches{};

    /// Makes this what Kafka sends with an error.
    void fail(std::int16_t reason) { *this = {source, id, reason}; }
  };

  struct topic {
    std::string name;
    topic_number id = 0;
    std::int16_t error = 0;
    std::vector<partition> partitions{};
  };

  std::int32_t throttle_ms = 0;
  std::int16_t error = 0;
  std::vector<partition> partitions; ///< Of Fetch and OffsetForLeaderEpoch.
  std::vector<topic> topics;         ///< Of Metadata.
  std::map<std::int32_t, std::uint16_t> ports;
  std::string cluster_id;
  version_caps offered;
  bool has_unknown_tags = false;

  /// Gives null if the response does not have the partition.
  partition* find(const topic_partition& source);
};

/// Takes a frame without its size. Throws unless it is exactly one request.
request parse_request(std::string_view frame);

/// Gives the whole frame.
std::string write_response(const request& asked, const response& answer);

/// Makes the size at the start of a frame fit its bytes.
void set_frame_size(std::string& frame);

} // namespace weir::test::scripted
