// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/time_or_age.hpp>

#include <weir/config/values.hpp>

#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

#include <array>
#include <ctime>
#include <optional>

namespace weir::detail {

namespace {

/// Adds up the parts of an age, and gives at most `max`.
std::optional<std::chrono::milliseconds> parse_age(std::string_view text, std::chrono::milliseconds max) {
  // Only small letters are units, since `1M` may be meant as a month.
  static const auto& part = *new RE2{R"((\d+(?:\.\d+)? ?[a-z]+) ?)"};
  re2::StringPiece rest{text.data(), text.size()};
  std::optional<std::chrono::milliseconds> sum;
  for (std::string next; RE2::Consume(&rest, part, &next);) {
    const auto duration = parse_duration(next);
    if (!duration)
      return std::nullopt;
    sum = std::min(sum.value_or(std::chrono::milliseconds{}) + *duration, max);
  }
  return rest.empty() ? sum : std::nullopt;
}

/// This machine's distance from UTC at about that time, as in `+0100`.
std::string local_zone_at(timestamp time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time).time_since_epoch().count();
  std::tm local{};
  std::array<char, 8> zone{};
  return {zone.data(), localtime_r(&seconds, &local) ? std::strftime(zone.data(), zone.size(), "%z", &local) : 0};
}

error explain_bad_time(std::string_view text) {
  for (const auto* missing : {"", "T00:00"}) {
    const auto whole = std::string{text} + missing;
    if (const auto in_utc = parse_time(whole + 'Z')) {
      const auto zone = local_zone_at(*in_utc);
      return {errc::invalid_option,
              fmt::format("'{}' has no time zone; write '{}Z' for UTC, or add {}", text, whole,
                          zone == "+0000" ? fmt::format("another zone, as in '{}+01:00'", whole)
                                          : fmt::format("this machine's zone, as in '{}{}'", whole, zone))};
    }
  }
  return {errc::invalid_option,
          fmt::format("'{}' is not a time; write an age such as 20m or 1h30m, a date and time with its zone such as "
                      "2026-01-31T09:30:00Z, or milliseconds since 1970",
                      printable(text.substr(0, 100)))};
}

error explain_bad_number(const std::string& digits) {
  if (digits.size() == 10 || digits.size() == 16 || digits.size() == 19)
    return {errc::invalid_option, fmt::format("'{}' looks like {} since 1970, but Kafka counts milliseconds; write {}",
                                              digits, digits.size() == 10 ? "seconds" : "microseconds or nanoseconds",
                                              (digits + "000").substr(0, 13))};
  return {errc::invalid_option,
          fmt::format("'{}' is not a time, because milliseconds since 1970 have 13 digits; give an age its unit, as in "
                      "20m, and write a date with its time and zone, as in 2026-01-31T09:30Z",
                      digits)};
}

} // namespace

expected<timestamp> parse_time_or_age(std::string_view text, timestamp now) {
  if (text == "now")
    return now;
  if (const auto age = parse_age(text, now.time_since_epoch()))
    return now - *age;
  if (const auto count = parse_integer(text).value_or(0); count > 0 && std::to_string(count).size() != 13)
    return fail(explain_bad_number(std::to_string(count)));
  return parse_time(text).map_error([text](const error&) { return explain_bad_time(text); });
}

} // namespace weir::detail
