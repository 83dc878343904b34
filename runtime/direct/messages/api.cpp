// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/messages/api.hpp>

#include <algorithm>

namespace weir::detail::direct {

namespace {

struct api_facts {
  api_key api;
  std::string_view name;
  std::int16_t min;
  std::int16_t max;
  std::int16_t flexible_from;
};

constexpr std::array<api_facts, 7> known_apis{{
    {api_key::fetch, "Fetch", 10, 16, 12},
    {api_key::metadata, "Metadata", 7, 13, 9},
    {api_key::sasl_handshake, "SaslHandshake", 1, 1, INT16_MAX},
    {api_key::api_versions, "ApiVersions", 0, 3, 3},
    {api_key::offset_for_leader_epoch, "OffsetForLeaderEpoch", 3, 4, 4},
    {api_key::sasl_authenticate, "SaslAuthenticate", 0, 2, 2},
    {api_key::consumer_group_describe, "ConsumerGroupDescribe", 0, 0, 0},
}};

const api_facts& facts_of(api_key api) {
  return *std::ranges::find(known_apis, api, &api_facts::api);
}

} // namespace

std::string_view to_string(api_key api) {
  return facts_of(api).name;
}

bool is_flexible(api_key api, std::int16_t version) {
  return version >= facts_of(api).flexible_from;
}

std::optional<std::int16_t> api_versions::choose(api_key api, std::int16_t at_most) const {
  const auto found = offered_.find(api);
  if (found == offered_.end())
    return std::nullopt;
  const auto& ours = facts_of(api);
  const auto latest = std::min({found->second.second, ours.max, at_most});
  return latest >= std::max(found->second.first, ours.min) ? std::optional{latest} : std::nullopt;
}

} // namespace weir::detail::direct
