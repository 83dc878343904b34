// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/json_writer.hpp>

#include <weir/protocol/detail/text_pieces.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <set>
#include <span>

namespace weir {

namespace {

constexpr std::array<std::string_view, 7> field_names{"topic", "partition", "offset", "messageTimestamp",
                                                      "key",   "message",   "headers"};

void append_digits(std::string& out, auto number) {
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

void append_float(std::string& out, auto number) {
  if (std::isnan(number))
    out += "NaN";
  else if (std::isinf(number))
    out += number > 0 ? "Infinity" : "-Infinity";
  else
    append_digits(out, number);
}

/// JSON has no NaN or infinity, and `null` would read as a tombstone, so they become strings.
void append_json_float(std::string& out, auto number) {
  const std::string_view quote = std::isfinite(number) ? "" : "\"";
  append_float(out += quote, number);
  out += quote;
}

} // namespace

void append_text(std::string& out, const blob& value) {
  detail::append_base64(out, value);
}

void append_text(std::string& out, std::int64_t value) {
  append_digits(out, value);
}

void append_text(std::string& out, std::uint64_t value) {
  append_digits(out, value);
}

void append_text(std::string& out, float value) {
  append_float(out, value);
}

void append_text(std::string& out, double value) {
  append_float(out, value);
}

expected<json_writer> json_writer::make(const renames& names) {
  for (const auto& [field, name] : names) {
    if (std::ranges::find(field_names, field) == field_names.end())
      return fail(errc::invalid_option, fmt::format("there is no JSON field '{}' to rename; the fields are {}",
                                                    printable(field), fmt::join(field_names, ", ")));
    if (name.empty())
      return fail(errc::invalid_option, fmt::format("the new name of the JSON field '{}' is empty", field));
  }
  json_writer writer;
  std::set<std::string> taken{R"("exact")"};
  for (std::size_t i = 0; i < field_names.size(); ++i) {
    const auto renamed = names.find(std::string{field_names[i]});
    std::string label;
    detail::append_json_string(label, renamed == names.end() ? field_names[i] : renamed->second);
    if (!taken.insert(label).second)
      return fail(errc::invalid_option, fmt::format("two JSON fields would be named {}", label));
    writer.labels_[i] = (i == 0 ? '{' : ',') + label + ':';
  }
  return writer;
}

void json_writer::put(std::string& out, std::string_view text) {
  if (is_embedded_) {
    out += text;
  } else if (is_exact_) {
    put(out, std::as_bytes(std::span{text}));
  } else if (!drain_) {
    replaced_ += detail::append_json_string(out, text) ? 0U : 1U;
  } else {
    out += '"';
    for (std::string quoted; !text.empty(); quoted.clear()) {
      replaced_ += detail::append_json_string(quoted, detail::take_text_piece(text)) ? 0U : 1U;
      out.append(quoted, 1, quoted.size() - 2);
      drain_();
    }
    out += '"';
  }
}

void json_writer::put_headers(std::string& out, const auto& headers) {
  out += '[';
  for (const char* start = "["; const auto& next : headers) {
    put(out += std::exchange(start, ",["), next.name);
    put(out += ',', next.value);
    out += ']';
  }
  out += ']';
}

void json_writer::put(std::string& out, const std::vector<header>& headers) {
  put_headers(out, headers);
}

void json_writer::put(std::string& out, const header_range& headers) {
  put_headers(out, headers);
}

void json_writer::put(std::string& out, std::span<const std::byte> bytes) {
  out += '"';
  while (!bytes.empty()) {
    detail::append_base64(out, detail::take_blob_piece(bytes));
    if (drain_)
      drain_();
  }
  out += '"';
}

void json_writer::put(std::string& out, float number) {
  append_json_float(out, number);
}

void json_writer::put(std::string& out, double number) {
  append_json_float(out, number);
}

} // namespace weir
