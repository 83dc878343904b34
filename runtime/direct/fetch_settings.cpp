// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/fetch_settings.hpp>

#include <weir/runtime/direct/connection/transport.hpp>

namespace weir::detail::direct {

namespace {

constexpr std::size_t min_allowance = 256U << 10U;

std::vector<host_port> parse_bootstrap(const std::string& list) {
  constexpr std::string_view scheme_end = "://";
  std::vector<host_port> addresses;
  for (const auto& entry : split_list(list)) {
    const auto scheme = entry.find(scheme_end);
    if (auto address = parse_address(entry.substr(scheme == std::string::npos ? 0 : scheme + scheme_end.size()), 9092))
      addresses.push_back(std::move(*address));
  }
  return addresses;
}

/// One fetcher's share of what a consumer may hold of responses beside its budget.
std::size_t extra_allowance(const settings& options) {
  const auto fetchers = static_cast<std::size_t>(options.pollers) * std::max<std::size_t>(options.priorities.size(), 1);
  return std::min<std::size_t>(options.memory_budget / 4, 16U << 20U) / fetchers;
}

} // namespace

fetch_settings::fetch_settings(const settings& options, const kafka::fetch_limits& limits)
    : bootstrap{parse_bootstrap(options.bootstrap())}, cluster_id{options.memo->last().cluster_id},
      // A partition that starts must wait for the fetch under way, so the wait is short.
      ceilings{.max_wait_ms = options.number_property("fetch.wait.max.ms", 100),
               .min_bytes = options.number_property("fetch.min.bytes", 1),
               .max_bytes = options.number_property("fetch.max.bytes", 52'428'800),
               .partition_max_bytes = options.number_property(
                   "max.partition.fetch.bytes", options.number_property("fetch.message.max.bytes", 1 << 20)),
               .is_read_committed = options.property("isolation.level") != "read_uncommitted"},
      allowance{std::max(limits.allowance + extra_allowance(options), min_allowance)},
      max_unpacked{max_response_size(options)},
      error_backoff{std::max(options.number_property("fetch.error.backoff.ms", 100), 1)},
      reconnect_backoff{std::max(options.number_property("reconnect.backoff.ms", 100), 1)},
      max_reconnect_backoff{
          std::max(milliseconds{options.number_property("reconnect.backoff.max.ms", 1000)}, reconnect_backoff)},
      metadata_refresh{options.metadata_refresh}, broker_timeout{options.broker_timeout} {
  // A response holds a few fields for each partition beside its records.
  ceilings.max_bytes = std::clamp(ceilings.max_bytes, 1, std::max(static_cast<std::int32_t>(max_unpacked / 2), 1));
}

} // namespace weir::detail::direct
