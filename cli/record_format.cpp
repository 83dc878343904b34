// SPDX-License-Identifier: Apache-2.0
#include "record_format.hpp"

#include <charconv>

namespace weir::cli {

namespace {

/// Takes what follows a backslash off `rest`, and gives the byte that it stands for.
expected<char> take_format_escape(std::string_view& rest) {
  constexpr std::string_view names = R"(nrt0\)";
  constexpr std::string_view bytes{"\n\r\t\0\\", names.size()};
  if (const auto index = rest.empty() ? std::string_view::npos : names.find(rest.front()); index < names.size()) {
    rest.remove_prefix(1);
    return bytes[index];
  }
  if (std::uint8_t byte = 0; rest.size() >= 3 && rest.front() == 'x') {
    const auto digits = rest.substr(1, 2);
    if (std::from_chars(digits.begin(), digits.end(), byte, 16).ptr == digits.end()) {
      rest.remove_prefix(3);
      return static_cast<char>(byte);
    }
  }
  return fail(errc::invalid_option,
              "'\\" + std::string{rest.substr(0, 1)} + R"(' is no escape; there are \n, \r, \t, \0, \\ and \xNN)");
}

} // namespace

expected<record_format> parse_record_format(std::string_view text) {
  constexpr std::string_view letters = "tpoTkKsSRh";
  record_format parts(1);
  while (!text.empty()) {
    const char next = text.front();
    text.remove_prefix(1);
    if (next == '\\') {
      const auto byte = take_format_escape(text);
      if (!byte)
        return fail(byte.error());
      parts.back().text += *byte;
    } else if (next != '%' || text.starts_with('%')) {
      parts.back().text += next;
      text.remove_prefix(next == '%' ? 1 : 0);
    } else if (!text.empty() && letters.find(text.front()) != std::string_view::npos) {
      parts.back().letter = text.front();
      parts.emplace_back();
      text.remove_prefix(1);
    } else {
      return fail(errc::invalid_option, "'%" + std::string{text.substr(0, 1)} +
                                            "' is no field; there are %t, %p, %o, %T, %k, %K, %s, %S, %R, %h and %%");
    }
  }
  return parts;
}

} // namespace weir::cli
