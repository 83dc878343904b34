// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/grammar.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>
#include <weir/config/detail/properties/unicode.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <charconv>

namespace weir::detail::loading {

namespace {

using namespace std::string_view_literals;

constexpr auto line_blanks = " \t\f"sv;

std::string_view foreign_encoding(std::string_view text) {
  if (text.starts_with("\xff\xfe\0\0"sv) || text.starts_with("\0\0\xfe\xff"sv))
    return "UTF-32";
  return text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff") ? "UTF-16" : "";
}

/// UTF-16 without its mark would pass but for the zero bytes.
bool is_utf8_text(std::string_view line) {
  std::string unused;
  return !boost::contains(line, "\0"sv) && append_json_string(unused, line);
}

std::string_view take_line(std::string_view& text) {
  const auto line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  skip(text, "\r");
  skip(text, "\n");
  return line;
}

std::optional<char32_t> take_code_unit(std::string_view& text) {
  std::uint16_t unit = 0;
  const std::string digits{text.substr(0, 4)};
  if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data() != 4)
    return std::nullopt;
  text.remove_prefix(4);
  return unit;
}

/// Reads what follows `\u`, with the second half of a surrogate pair.
std::optional<char32_t> take_code_point(std::string_view& text) {
  const auto high = take_code_unit(text);
  if (!high || *high < 0xd800 || *high > 0xdfff)
    return high;
  const auto low = skip(text, "\\u") ? take_code_unit(text) : std::nullopt;
  if (*high > 0xdbff || !low || *low < 0xdc00 || *low > 0xdfff)
    return std::nullopt;
  return 0x10000 + ((*high - 0xd800) << 10U) + (*low - 0xdc00);
}

/// Reads up to the first of `stops` that is not escaped.
std::optional<std::string> take_unescaped(std::string_view& text, std::string_view stops) {
  std::string out;
  while (!text.empty() && !boost::contains(stops, text.substr(0, 1))) {
    if (skip(text, "\\u")) {
      const auto point = take_code_point(text);
      if (!point)
        return std::nullopt;
      append_utf8(out, *point);
      continue;
    }
    const bool escaped = text.size() > 1 && skip(text, "\\");
    const auto control = escaped ? "tnrf"sv.find(text.front()) : std::string_view::npos;
    out += control == std::string_view::npos ? text.front() : "\t\n\r\f"sv[control];
    text.remove_prefix(1);
  }
  return out;
}

expected<entry> split_entry(std::string_view line, const std::string& origin) {
  auto name = take_unescaped(line, "=: \t\f");
  skip_any(line, line_blanks);
  if (skip(line, "=") || skip(line, ":"))
    skip_any(line, line_blanks);
  auto value = take_unescaped(line, "");
  if (!name || !value)
    return fail_at(origin, R"(\u needs four hex digits, and a surrogate its other half; write \\ for a backslash)");
  return entry{std::move(*name), std::move(*value), origin};
}

} // namespace

expected<std::vector<entry>> parse_properties(std::string_view text, std::string_view file) {
  if (const auto encoding = foreign_encoding(text); !encoding.empty())
    return fail_at(file, fmt::format("the file is in {}; save it as UTF-8", encoding));
  skip(text, "\xef\xbb\xbf");
  std::vector<entry> entries;
  std::string joined;
  std::string origin;
  for (int number = 1; !text.empty(); ++number) {
    auto line = take_line(text);
    if (!is_utf8_text(line))
      return fail_at(fmt::format("{}:{}", file, number), "the line is not UTF-8; save the file as UTF-8");
    skip_any(line, line_blanks);
    if (joined.empty()) {
      if (line.empty() || line.front() == '#' || line.front() == '!')
        continue;
      origin = fmt::format("{}:{}", file, number);
    }
    const auto backslashes = line.size() - (line.find_last_not_of('\\') + 1);
    joined += line.substr(0, line.size() - backslashes % 2);
    if (joined.empty() || (backslashes % 2 == 1 && !text.empty()))
      continue;
    if (entries.size() == max_entries)
      return fail_at(origin, fmt::format("the file has more than {} properties", max_entries));
    auto next = split_entry(std::exchange(joined, {}), origin);
    if (!next)
      return fail(next.error());
    entries.push_back(std::move(*next));
  }
  return entries;
}

} // namespace weir::detail::loading
