// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace weir::detail::direct {

/// The requests that Weir sends by itself.
enum class api_key : std::uint8_t {
  fetch = 1,
  metadata = 3,
  sasl_handshake = 17,
  api_versions = 18,
  offset_for_leader_epoch = 23,
  sasl_authenticate = 36,
  consumer_group_describe = 69,
};

/// Kafka's error codes that get a reaction of their own. Any other number may occur too.
enum class kafka_error : std::int16_t {
  unknown_server_error = -1,
  none = 0,
  offset_out_of_range = 1,
  corrupt_message = 2,
  unknown_topic_or_partition = 3,
  leader_not_available = 5,
  not_leader_or_follower = 6,
  broker_not_available = 8,
  replica_not_available = 9,
  topic_authorization_failed = 29,
  unsupported_sasl_mechanism = 33,
  illegal_sasl_state = 34,
  unsupported_version = 35,
  kafka_storage_error = 56,
  sasl_authentication_failed = 58,
  fenced_leader_epoch = 74,
  unknown_leader_epoch = 75,
  unsupported_compression_type = 76,
  offset_not_available = 78,
  unknown_topic_id = 100,
  inconsistent_topic_id = 103,
  rebootstrap_required = 129,
};

/// A topic's id. All zero stands for none.
using topic_id = std::array<char, 16>;

inline constexpr std::int32_t no_broker = -1;
inline constexpr std::int32_t no_epoch = -1;

/// A request without its header.
struct request {
  api_key api = api_key::api_versions;
  std::int16_t version = 0;
  std::string body;
};

/// Gives Kafka's name for the request, such as `Fetch`.
std::string_view to_string(api_key api);

/// Whether this version has compact lengths and tagged fields.
bool is_flexible(api_key api, std::int16_t version);

/// The versions that one connection's broker offers.
class api_versions {
public:
  void offer(api_key api, std::int16_t min, std::int16_t max) { offered_[api] = {min, max}; }

  /// The latest version, no later than `at_most`, that both Weir and the broker know.
  [[nodiscard]] std::optional<std::int16_t> choose(api_key api, std::int16_t at_most = INT16_MAX) const;

private:
  std::map<api_key, std::pair<std::int16_t, std::int16_t>> offered_;
};

} // namespace weir::detail::direct
