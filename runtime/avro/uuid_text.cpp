// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/logical_text.hpp>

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

std::optional<std::string> parse_uuid(std::string_view text) {
  if (text.size() != 36)
    return std::nullopt;
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); at += 2) {
    if (has_hyphen_before(bytes.size()) && text[at++] != '-')
      return std::nullopt;
    unsigned char byte = 0;
    const auto* const first = &text[at];
    if (std::from_chars(first, first + 2, byte, 16).ptr != first + 2)
      return std::nullopt;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

} // namespace weir::detail::avro
