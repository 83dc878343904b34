// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/messages/fetch.hpp>
#include <weir/runtime/fetch/fetcher.hpp>
#include <weir/runtime/network/address.hpp>

namespace weir::detail::direct {

/// What the options and properties mean for the direct fetcher, apart from its connections.
struct fetch_settings {
  fetch_settings(const settings& options, const kafka::fetch_limits& limits);

  std::vector<host_port> bootstrap;
  std::string cluster_id;    ///< Empty if it is not known yet.
  fetch_parameters ceilings; ///< A fetch asks for no more, and waits no longer.
  std::size_t allowance;     ///< The memory for responses that have not been decoded.
  std::size_t max_unpacked;
  milliseconds error_backoff;
  milliseconds reconnect_backoff;
  milliseconds max_reconnect_backoff;
  milliseconds metadata_refresh;
  milliseconds broker_timeout;
};

} // namespace weir::detail::direct
