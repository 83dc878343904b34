// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <chrono>
#include <memory>
#include <optional>

namespace spdlog {
class logger;
} // namespace spdlog

namespace weir {

/// What comes of a record whose number is below one that has left the resequencer.
enum class on_late : std::uint8_t { pass, drop, reject };

/// `resequence_option_table()` and docs/options.md describe each member.
struct resequence_options {
  std::optional<std::int64_t> size{};
  std::chrono::milliseconds timeout = std::chrono::seconds{1};
  bool reverse = false;
  weir::on_late on_late = on_late::pass;
  std::chrono::milliseconds work_timeout = std::chrono::minutes{5};
  std::shared_ptr<spdlog::logger> logger{};
};

} // namespace weir
