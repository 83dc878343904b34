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
enum class pool_order : std::uint8_t {
  partition, ///< Those of one partition.
  key,       ///< Those with the same key in one partition.
  none,      ///< None: any two records may be handled at the same time.
};

namespace detail {
/// A node that is silent for this long is lost. Each side sends ten heartbeats or more in that time.
inline constexpr std::chrono::milliseconds default_silence = std::chrono::seconds{6};
} // namespace detail

/// How a pool shares out its records, and when it counts a worker as lost. It retries records by the options of the
/// consumer that they come from.
struct pool_options {
  /// Which records are handled one after the other.
  pool_order order = pool_order::key;
  /// The threads in this process. With 0, only nodes that join do the work. Range: 0 to 1000.
  std::int64_t workers = 1;
  /// A record is rejected when this many workers were lost while they had it. Range: 2 to 1,000,000.
  std::int64_t max_losses = 3;
  /// A worker that takes longer for one record is lost. For the next stage it is what `ack_timeout` is for a receiver.
  /// Range: 10ms to `longest_duration`.
  std::chrono::milliseconds work_timeout = std::chrono::minutes{5};
  /// A node that sends no heartbeat for this long is lost. Range: 100ms to `longest_duration`.
  std::chrono::milliseconds silence = detail::default_silence;
  /// Gets the log lines, from several threads. If null, they go to standard error, or to spdlog's default logger once
  /// the application has set one.
  std::shared_ptr<spdlog::logger> logger{};
};

} // namespace weir
