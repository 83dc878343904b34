// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <cstdint>
#include <memory>

namespace spdlog {
class logger;
} // namespace spdlog

namespace weir {

/// Which records a pool handles one after the other.
enum class pool_order : std::uint8_t { partition, key, none };

namespace detail {
/// A node that is silent for this long is lost. Each side sends ten heartbeats or more in that time.
inline constexpr std::chrono::milliseconds default_silence = std::chrono::seconds{6};
} // namespace detail

/// `pool_option_table()` and docs/options.md describe each member.
struct pool_options {
  pool_order order = pool_order::key;
  std::int64_t workers = 1;
  std::chrono::milliseconds retry_backoff{100};
  std::int64_t max_losses = 3;
  std::chrono::milliseconds work_timeout = std::chrono::minutes{5};
  std::chrono::milliseconds silence = detail::default_silence;
  std::shared_ptr<spdlog::logger> logger{};
};

} // namespace weir
