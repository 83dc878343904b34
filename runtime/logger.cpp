// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/logger.hpp>

#include <weir/protocol/text.hpp>

#include <spdlog/spdlog.h>

#include <array>

namespace weir::detail {

logger::logger(std::shared_ptr<spdlog::logger> target)
    : target_{target ? std::move(target) : spdlog::default_logger()} {}

void logger::write(severity level, std::string_view line) const {
  static constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                                     spdlog::level::err};
  const auto mapped = levels.at(static_cast<std::size_t>(level));
  if (target_ && target_->should_log(mapped))
    target_->log(mapped, printable(line));
}

} // namespace weir::detail
