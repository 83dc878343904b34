// SPDX-License-Identifier: Apache-2.0
#include <weir/config/values.hpp>

#include <weir/protocol/detail/units.hpp>
#include <weir/protocol/text.hpp>

#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/split.hpp>
#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <span>

namespace weir {

namespace {

using detail::size_units, detail::time_units, detail::unit;

tl::unexpected<error> wanted(std::string_view text, std::string_view what) {
  return fail(errc::invalid_option, fmt::format("'{}' is not {}", printable(text.substr(0, 100)), what));
}

std::optional<std::int64_t> parse_quantity(std::string_view text, std::span<const unit> units) {
  static const auto& form = *new RE2{R"(\s*(-?\d{1,18}(?:\.\d{1,9})?)\s*([A-Za-z]*)\s*)"};
  double number = 0;
  std::string name;
  if (!RE2::FullMatch({text.data(), text.size()}, form, &number, &name))
    return std::nullopt;
  if (number == 0 && name.empty())
    return 0;
  const auto found = std::ranges::find_if(
      units, [&name](const unit& candidate) { return boost::iequals(candidate.name, name, std::locale::classic()); });
  if (found == units.end())
    return std::nullopt;
  number *= static_cast<double>(found->factor);
  return std::abs(number) < 1e18 ? std::optional{std::llround(number)} : std::nullopt;
}

} // namespace

expected<std::int64_t> parse_integer(std::string_view text) {
  std::int64_t value = 0;
  const auto [end, problem] = std::from_chars(text.begin(), text.end(), value);
  if (problem != std::errc{} || end != text.end())
    return wanted(text, "a whole number that fits 64 bits");
  return value;
}

expected<std::chrono::milliseconds> parse_duration(std::string_view text) {
  if (const auto value = parse_quantity(text, time_units))
    return std::chrono::milliseconds{*value};
  return wanted(text, "a duration; write a number and a unit, such as 250ms, 5s or 2m");
}

expected<std::uint64_t> parse_size(std::string_view text) {
  if (const auto value = parse_quantity(text, size_units); value && *value >= 0)
    return static_cast<std::uint64_t>(*value);
  return wanted(text, "a size; write bytes, or a number and a unit, such as 512KiB or 64MiB");
}

expected<timestamp> parse_time(std::string_view text) {
  using namespace std::chrono;
  if (const auto count = parse_integer(text); count && *count >= 0)
    return timestamp{milliseconds{*count}};
  static const auto& form =
      *new RE2{R"((?i)(\d{4})-(\d\d)-(\d\d)[T ]([01]\d|2[0-3]):([0-5]\d)(?::([0-5]\d)(?:[.,](\d{1,9}))?)?)"
               R"( ?(?:Z|([+-])([01]\d)(?::?([0-5]\d))?))"};
  int y = 0;
  unsigned m = 0;
  unsigned d = 0;
  std::array<std::string, 7> part; // Hour, minute, second, fraction; the zone's sign, hour and minute.
  const bool matched = RE2::FullMatch({text.data(), text.size()}, form, &y, &m, &d, part.data(), &part[1], &part[2],
                                      &part[3], &part[4], &part[5], &part[6]);
  const year_month_day date{year{y}, month{m}, day{d}};
  if (!matched || !date.ok() || y < 1970)
    return wanted(text, "a time; write milliseconds since 1970, or a date and time with its zone, such as "
                        "2026-01-31T09:30:00Z or 2026-01-31T10:30:00+01:00");
  const auto number = [](const std::string& digits) { return parse_integer(digits).value_or(0); };
  const auto zone = (hours{number(part[5])} + minutes{number(part[6])}) * (part[4] == "-" ? -1 : 1);
  return sys_days{date} + hours{number(part[0])} + minutes{number(part[1])} + seconds{number(part[2])} +
         milliseconds{number((part[3] + "000").substr(0, 3))} - zone;
}

std::vector<std::string> split_list(std::string_view text) {
  std::vector<std::string> items;
  boost::split(
      items, text, [](char c) { return c == ',' || c == ' ' || c == '\t' || c == '\r' || c == '\n'; },
      boost::token_compress_on);
  std::erase(items, "");
  return items;
}

} // namespace weir
