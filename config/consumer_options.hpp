// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/buckets.hpp>
#include <weir/config/oauth_token.hpp>
#include <weir/config/plugins.hpp>
#include <weir/config/priorities.hpp>
#include <weir/protocol/assignment_listener.hpp>
#include <weir/protocol/interceptor.hpp>

#include <memory>
#include <optional>

namespace spdlog {
class logger;
} // namespace spdlog

namespace weir {

enum class start_position : std::uint8_t { committed, beginning, end, time, offset };
enum class group_protocol : std::uint8_t { automatic, eager, cooperative, consumer };
enum class guarantee : std::uint8_t { at_least_once, at_most_once };
enum class on_malformed : std::uint8_t { drop, stop, dead_letter, automatic };
enum class fan_out : std::uint8_t { by_partition, broadcast };

/// Kafka properties, by librdkafka's or Java's names.
using property_map = std::map<std::string, std::string>;

/// What a consumer reads, and how. `option_table()` and docs/options.md describe each member.
/// Designated initialisers make the order of the members API, and need each to have an initialiser.
struct consumer_options {
  std::string brokers{};
  std::vector<std::string> topics{};
  std::string pattern{};
  std::vector<std::int32_t> partitions{};
  topic_weights priorities{};
  weir::priority_mode priority_mode = priority_mode::weighted;
  std::int64_t least_share = 0;
  bucket_shares buckets{};
  std::string bucket{};
  std::string group_id{};
  std::string client_id{};
  std::string static_member{};
  weir::group_protocol group_protocol = group_protocol::automatic;

  weir::start_position start_position = start_position::committed;
  std::optional<timestamp> start_time{};
  std::vector<offset> start_offsets{};
  std::string replay{};
  bool until_end = false;

  weir::guarantee guarantee = guarantee::at_least_once;
  std::optional<std::chrono::milliseconds> commit_period{};
  std::optional<std::int64_t> commit_count{};
  weir::on_malformed on_malformed = on_malformed::automatic;

  weir::fan_out fan_out = fan_out::by_partition;
  std::int64_t batch_size = 500;
  std::chrono::milliseconds batch_wait{0};
  std::int64_t max_in_flight = 4;
  std::uint64_t memory_budget = std::uint64_t{64} << 20U;
  std::int64_t pollers = 1;
  bool tuning = true;

  std::chrono::milliseconds ack_timeout = std::chrono::minutes{5};
  std::chrono::milliseconds retry_backoff{100};
  std::chrono::milliseconds revoke_timeout = std::chrono::seconds{30};
  std::chrono::milliseconds broker_timeout = std::chrono::seconds{10};
  std::chrono::milliseconds metadata_refresh = std::chrono::seconds{10};

  property_map properties{};
  std::string properties_file{};
  std::string config_section{};
  std::string secrets_dir{};
  std::string application_dir{};
  bool control_input = false;
  std::int64_t max_restarts = 3;
  std::chrono::milliseconds restart_backoff{500};

  std::optional<std::int64_t> max_attempts{};
  std::string dead_letter_topic{};
  interceptor_chain interceptors{};
  std::vector<std::string> user_libs{};
  weir::plugins plugins{};
  /// For `sasl.mechanism=OAUTHBEARER`.
  weir::token_provider token_provider{};

  /// Gets Weir's and librdkafka's lines, from several threads. If null, they go to standard error, or to
  /// spdlog's default logger once the application has set one.
  std::shared_ptr<spdlog::logger> logger{};

  /// Is called for each change of the assignment, on a thread of its own, so it may block. A region takes none.
  assignment_listener on_assignment{};
};

} // namespace weir
