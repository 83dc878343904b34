// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/arrival.hpp>
#include <weir/runtime/direct/buffer_pool.hpp>
#include <weir/runtime/direct/fetch_settings.hpp>

#include <random>

namespace weir::detail::direct {

/// What the parts of a `fetch_state` share.
struct fetch_context {
  fetch_settings options;
  buffer_pool* buffers;
  transport* links;
  std::minstd_rand jitter;
  instant now{};
  instant lookup_due = never; ///< When some partition wants to know its leader.
  std::uint64_t lookups = 0;  ///< The Metadata requests so far.
  std::uint64_t connections_made = 0;
  std::uint64_t fetches = 0;
  std::uint64_t fetched_bytes = 0;
  std::vector<arrival> arrivals{};
  std::vector<std::string> warnings{}; ///< For the log.
  std::optional<error> problem{};      ///< See `kafka::fetcher::connection_problem`.

  /// A refused certificate or login is not displaced by a lesser problem.
  void note_problem(const error& reason) {
    const auto is_refusal = [](errc code) { return code == errc::tls_failed || code == errc::login_failed; };
    if (!problem || !is_refusal(problem->code) || is_refusal(reason.code))
      problem = reason;
  }
};

} // namespace weir::detail::direct
