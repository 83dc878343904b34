// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/grammar.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/config/detail/properties/messages.hpp>
#include <weir/config/detail/properties/strings.hpp>

#include <spdlog/fmt/fmt.h>
#include <utf8cpp/utf8.h>

#include <charconv>

namespace weir::detail::loading {

namespace {

using namespace std::string_view_literals;

constexpr auto line_blanks = " \t\f"sv;

std::string_view take_line(std::string_view& text) {
  const auto line = text.substr(0, text.find_first_of("\r\n"));
  text.remove_prefix(line.size());
  skip(text, "\r");
  skip(text, "\n");
  return line;
}

/// Reads a run of `\uXXXX` escapes. They are UTF-16 code units, so one character may take two of them.
std::optional<std::string> take_unicode_escapes(std::string_view& text) try {
  std::u16string units;
  while (skip(text, "\\u")) {
    std::uint16_t unit = 0;
    const std::string digits{text.substr(0, 4)};
    if (std::from_chars(digits.data(), digits.data() + digits.size(), unit, 16).ptr - digits.data() != 4)
      return std::nullopt;
    text.remove_prefix(4);
    units += static_cast<char16_t>(unit);
  }
  return utf8::utf16to8(units);
} catch (const utf8::invalid_utf16&) {
  return std::nullopt;
}

/// Reads up to the first of `stops` that is not escaped.
std::optional<std::string> take_unescaped(std::string_view& text, std::string_view stops) {
  std::string out;
  while (!text.empty() && !boost::contains(stops, text.substr(0, 1))) {
    if (text.starts_with("\\u")) {
      const auto characters = take_unicode_escapes(text);
      if (!characters)
        return std::nullopt;
      out += *characters;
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
  skip(text, "\xef\xbb\xbf");
  std::vector<entry> entries;
  std::string joined;
  std::string origin;
  for (int number = 1; !text.empty(); ++number) {
    auto line = take_line(text);
    if (!utf8::is_valid(line) || boost::contains(line, "\0"sv)) // Zero bytes are valid UTF-8, but no text has them.
      return fail_at(fmt::format("{}:{}", file, number),
                     "the line is not UTF-8; save the file as UTF-8, not as UTF-16, UTF-32 or Latin-1");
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
