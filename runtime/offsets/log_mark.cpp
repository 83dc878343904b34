// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/offsets/log_mark.hpp>

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

namespace weir::detail {

std::string to_text(const log_mark& mark) {
  auto text = fmt::format("1;{};{}", mark.time.time_since_epoch().count(), mark.before.value);
  if (mark.sample)
    text += fmt::format(";{};{}", mark.sample->at.value, mark.sample->time.time_since_epoch().count());
  return text;
}

std::optional<log_mark> parse_log_mark(std::string_view text) {
  static const auto& plain = *new RE2{R"(1;(\d+);(\d+))"};
  static const auto& with_sample = *new RE2{R"(1;(\d+);(\d+);(\d+);(\d+))"};
  const re2::StringPiece input{text.data(), text.size()};
  const auto at_time = [](std::int64_t time) { return timestamp{std::chrono::milliseconds{time}}; };
  std::int64_t time = 0;
  std::int64_t sample_time = 0;
  offset before;
  offset sample_at;
  if (RE2::FullMatch(input, plain, &time, &before.value))
    return log_mark{at_time(time), before};
  if (RE2::FullMatch(input, with_sample, &time, &before.value, &sample_at.value, &sample_time))
    return log_mark{at_time(time), before, record_sample{sample_at, at_time(sample_time)}};
  return std::nullopt;
}

} // namespace weir::detail
