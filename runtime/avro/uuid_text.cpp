// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/logical_text.hpp>

#include <algorithm>
#include <cctype>

namespace weir::detail::avro {

namespace {

bool has_hyphen_before(std::size_t byte) {
  return byte == 4 || byte == 6 || byte == 8 || byte == 10;
}

} // namespace

std::string format_uuid(std::string_view bytes) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string text;
  for (std::size_t i = 0; i < bytes.size(); ++i) {
    const std::size_t byte = static_cast<unsigned char>(bytes[i]);
    text.append(has_hyphen_before(i) ? "-" : "").append({digits[byte / 16], digits[byte % 16]});
  }
  return text;
}

bool is_uuid(std::string_view text) {
  constexpr std::string_view pattern = "xxxxxxxx-xxxx-xxxx-xxxx-xxxxxxxxxxxx";
  return std::ranges::equal(text, pattern, [](char given, char wanted) {
    return wanted == '-' ? given == '-' : std::isxdigit(static_cast<unsigned char>(given)) != 0;
  });
}

std::optional<std::string> parse_uuid(std::string_view text) {
  if (!is_uuid(text))
    return std::nullopt;
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); at += 2) {
    at += text[at] == '-' ? 1U : 0U;
    unsigned char byte = 0;
    std::from_chars(&text[at], &text[at] + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

} // namespace weir::detail::avro
