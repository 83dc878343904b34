// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <memory>
#include <optional>

namespace spdlog {
class logger;
} // namespace spdlog

namespace weir {

/// What happens to a late record: one whose number is below one that has left the resequencer.
enum class on_late : std::uint8_t {
  pass,   ///< The record goes on at once.
  drop,   ///< The record is dropped and logged.
  reject, ///< The record is rejected, as by a handler.
};

/// How many records a resequencer holds, and for how long.
struct resequence_options {
  /// In batch mode, the records that are sorted together; 100 if absent. In stream mode, the most that wait behind a
  /// gap; 100000 if absent. Range: 1 to 10,000,000.
  std::optional<std::int64_t> size{};
  /// The longest wait for a batch to fill, or for a gap to close. Time that the next stage is busy does not count.
  /// Range: 1ms to `longest_duration`.
  std::chrono::milliseconds timeout = std::chrono::seconds{1};
  /// In batch mode, sort the other way. Equal records still keep their order.
  bool reverse = false;
  /// In stream mode, what happens to a late record.
  weir::on_late on_late = on_late::pass;
  /// Outside a region, the next stage has this long for a batch. Range: 10ms to `longest_duration`.
  std::chrono::milliseconds work_timeout = std::chrono::minutes{5};
  /// Gets the log lines, from several threads. If null, they go to standard error, or to spdlog's default logger once
  /// the application has set one.
  std::shared_ptr<spdlog::logger> logger{};
};

} // namespace weir
