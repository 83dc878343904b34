// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>

namespace spdlog {
class logger;
} // namespace spdlog

namespace weir::detail {

enum class severity : std::uint8_t { debug, info, warning, error };

/// Writes to the application's logger. Lines may quote records and brokers, so each is made printable first.
class logger {
public:
  /// A null `target` stands for spdlog's default logger. Until the application has set one, lines go to standard
  /// error, since standard output may carry its data.
  explicit logger(std::shared_ptr<spdlog::logger> target);

  void write(severity level, std::string_view line) const;
  void info(std::string_view line) const { write(severity::info, line); }
  void warn(std::string_view line) const { write(severity::warning, line); }

private:
  std::shared_ptr<spdlog::logger> target_;
};

} // namespace weir::detail
