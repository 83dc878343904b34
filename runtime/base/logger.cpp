// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/base/logger.hpp>

#include <weir/protocol/text.hpp>

#include <spdlog/sinks/stdout_color_sinks.h>
#include <spdlog/spdlog.h>

#include <array>

namespace weir::detail {

namespace {

/// Whether a logger is the one that spdlog makes by itself, which writes to standard output.
bool is_built_in(const spdlog::logger& target) {
  return target.name().empty() && target.sinks().size() == 1 &&
         dynamic_cast<const spdlog::sinks::stdout_color_sink_mt*>(target.sinks().front().get()) != nullptr;
}

spdlog::logger& standard_error_logger() {
  static auto& shared = *[] {
    auto made = std::make_unique<spdlog::logger>("weir", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    made->set_level(spdlog::level::trace);
    return made.release();
  }();
  return shared;
}

} // namespace

logger::logger(std::shared_ptr<spdlog::logger> target)
    : target_{target ? std::move(target) : spdlog::default_logger()} {}

void logger::write(severity level, std::string_view line) const {
  static constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                     spdlog::level::err};
  const auto mapped = levels.at(static_cast<std::size_t>(level));
  if (target_ && target_->should_log(mapped))
    (is_built_in(*target_) ? standard_error_logger() : *target_).log(mapped, printable(line));
}

} // namespace weir::detail
