// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/text.hpp>

#include <weir/protocol/detail/units.hpp>

#include <nlohmann/json.hpp>
#include <spdlog/fmt/fmt.h>
#include <utf8cpp/utf8.h>

#include <algorithm>
#include <span>

namespace weir {

namespace {

/// Whether the bytes need no escape and no replacement. The loop has no early exit, so that the compiler vectorises it.
bool is_plain_ascii(std::string_view bytes) {
  unsigned char special = 0;
  for (const char c : bytes) {
    const auto byte = static_cast<unsigned char>(c);
    special |= static_cast<unsigned char>(byte < 0x20 || byte >= 0x7f || byte == '"' || byte == '\\');
  }
  return special == 0;
}

/// Escapes C0, DEL and C1. JSON allows the last two, but terminals obey them.
void append_escaping_controls(std::string& out, std::string_view text) {
  for (std::size_t i = 0; i < text.size(); ++i) {
    const auto byte = static_cast<unsigned char>(text[i]);
    if (byte < 0x20 || byte == 0x7f)
      out += fmt::format("\\u{:04x}", byte);
    else if (byte == 0xc2 && static_cast<unsigned char>(text[i + 1]) < 0xa0)
      out += fmt::format("\\u{:04x}", static_cast<unsigned char>(text[++i]));
    else
      out += text[i];
  }
}

std::string format_quantity(std::int64_t value, std::span<const detail::unit> units) {
  const auto& fitting = *std::ranges::find_if(units, [value](const detail::unit& candidate) {
    return value == 0 ? candidate.factor == 1 : value % candidate.factor == 0;
  });
  return fmt::format("{}{}", value / fitting.factor, fitting.name);
}

} // namespace

std::string format_duration(std::chrono::milliseconds value) {
  return format_quantity(value.count(), detail::time_units);
}

std::string format_size(std::uint64_t bytes) {
  return format_quantity(static_cast<std::int64_t>(bytes), detail::size_units);
}

std::string printable(std::string_view bytes) {
  if (is_plain_ascii(bytes))
    return std::string{bytes};
  std::string out;
  append_escaping_controls(out, utf8::replace_invalid(bytes));
  return out;
}

bool detail::append_json_string(std::string& out, std::string_view bytes) {
  if (is_plain_ascii(bytes)) {
    out.append(1, '"').append(bytes).append(1, '"');
    return true;
  }
  append_escaping_controls(out, nlohmann::json(bytes).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  return utf8::is_valid(bytes);
}

} // namespace weir
