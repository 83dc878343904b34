// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/offsets/log_mark.hpp>

#include <re2/re2.h>

namespace weir::detail {

std::string to_text(const log_mark& mark) {
  return "1;" + std::to_string(mark.time.time_since_epoch().count()) + ';' + std::to_string(mark.before.value);
}

std::optional<log_mark> parse_log_mark(std::string_view text) {
  static const auto& form = *new RE2{R"(1;(\d+);(\d+))"};
  std::int64_t time = 0;
  offset before;
  if (!RE2::FullMatch({text.data(), text.size()}, form, &time, &before.value))
    return std::nullopt;
  return log_mark{timestamp{std::chrono::milliseconds{time}}, before};
}

} // namespace weir::detail
