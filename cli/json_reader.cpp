// SPDX-License-Identifier: Apache-2.0
#include "json_reader.hpp"

#include "field.hpp"
#include "json_cursor.hpp"

#include <weir/config/values.hpp>
#include <weir/protocol/detail/json_text.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <set>

namespace weir::cli {

namespace {

using nullable_bytes = std::optional<std::string>;

constexpr detail::json_limits line_limits{"it", errc::malformed_record, SIZE_MAX, 8};
/// A schema's values may be nested, and their own encoder has the exact limit.
constexpr detail::json_limits nested_line_limits{"it", errc::malformed_record, SIZE_MAX, 2 * max_codec_depth};
constexpr std::size_t max_headers = 100'000; // librdkafka cannot read a record that has more.
constexpr std::array sent_fields{"topic", "partition", "messageTimestamp", "key", "message", "headers"};

[[noreturn]] void refuse_field(std::string_view name, std::string_view wanted) {
  throw std::invalid_argument{fmt::format("\"{}\" must be {}", name, wanted)};
}

/// Reads a number as it is written. Returns an empty text for a value that is no number.
std::string read_number_text(json_cursor& input) {
  if (input.peek() == '"') {
    auto word = input.read_string();
    return word == "NaN" || word == "Infinity" || word == "-Infinity" ? word : std::string{};
  }
  return input.peek() == '[' || input.peek() == '{' ? std::string{} : std::string{input.read_literal()};
}

/// Reads a field of the given type as Kafka's bytes. `hint` is appended to an error that another type would cure.
nullable_bytes read_field(json_cursor& input, std::string_view name, std::string_view type, const char* hint = "") {
  if (input.read_null())
    return std::nullopt;
  if (type == "registry")
    return std::string{input.read_any()};
  const bool is_number = is_number_type(type);
  if (!is_number && input.peek() != '"')
    refuse_field(name, std::string{"a string or null"} + hint);
  auto text = is_number ? read_number_text(input) : input.read_string();
  if (!is_number && type != "blob")
    return text;
  auto bytes = encode_field(text, type);
  if (!bytes)
    refuse_field(name, bytes.error().message + hint);
  return std::move(*bytes);
}

std::optional<std::int64_t> read_integer(json_cursor& input, std::string_view name, std::int64_t min,
                                         std::int64_t max) {
  if (input.read_null())
    return std::nullopt;
  const auto number = parse_integer(read_number_text(input));
  if (!number || *number < min || *number > max)
    refuse_field(name, fmt::format("a whole number from {} to {}", min, max));
  return *number;
}

header read_header(json_cursor& input, std::string_view name, std::string_view type) {
  const auto require = [name](bool holds) {
    if (!holds)
      refuse_field(name, "a list of [name, value] pairs of strings");
  };
  require(input.peek() == '[');
  header found;
  int count = 0;
  input.read_array([&] {
    ++count;
    require(count <= 2 && (input.peek() == '"' || (count == 2 && input.peek() == 'n')));
    if (count == 1)
      found.name = read_field(input, name, type).value_or("");
    else
      found.value = read_field(input, name, type);
  });
  require(count == 2);
  return found;
}

std::vector<header> read_headers(json_cursor& input, std::string_view name, std::string_view type) {
  std::vector<header> headers;
  if (input.read_null())
    return headers;
  if (input.peek() != '[')
    refuse_field(name, "a list of [name, value] pairs of strings");
  input.read_array([&] {
    if (headers.size() == max_headers)
      refuse_field(name, fmt::format("a list of at most {} pairs", max_headers));
    headers.push_back(read_header(input, name, type));
  });
  return headers;
}

/// Whether `json_writer` prints `bytes` as `shown`. nlohmann replaces the invalid bytes here as it does there, because
/// utfcpp writes fewer U+FFFD for some of them. The work goes in chunks, to take little memory.
bool is_shown_as(std::string_view bytes, std::string_view shown) {
  constexpr std::size_t chunk_bytes = 32'768;
  while (!bytes.empty()) {
    auto end = std::min(chunk_bytes, bytes.size());
    while (end < std::min(chunk_bytes + 3, bytes.size()) && (static_cast<unsigned char>(bytes[end]) & 0xc0U) == 0x80U)
      ++end;
    const auto quoted =
        nlohmann::json(bytes.substr(0, end)).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
    const auto chunk = nlohmann::json::parse(quoted).get<std::string>();
    if (!shown.starts_with(chunk))
      return false;
    shown.remove_prefix(chunk.size());
    bytes.remove_prefix(end);
  }
  return shown.empty();
}

bool agrees(const nullable_bytes& bytes, const nullable_bytes& shown) {
  return bytes && shown ? is_shown_as(*bytes, *shown) : bytes == shown;
}

bool agrees(const std::vector<header>& exact, const std::vector<header>& shown) {
  return std::ranges::equal(exact, shown, [](const header& bytes, const header& text) {
    return is_shown_as(bytes.name, text.name) && agrees(bytes.value, text.value);
  });
}

/// The parts that are not UTF-8, from the field `exact`.
struct exact_parts {
  std::optional<nullable_bytes> key;
  std::optional<nullable_bytes> message;
  std::optional<std::vector<header>> headers;
};

exact_parts read_exact(json_cursor& input) {
  exact_parts found;
  if (input.read_null())
    return found;
  if (input.peek() != '{')
    refuse_field("exact", "an object");
  input.read_object([&](const std::string& name) {
    if (name == "key")
      found.key = read_field(input, "exact.key", "blob");
    else if (name == "message")
      found.message = read_field(input, "exact.message", "blob");
    else if (name == "headers")
      found.headers = read_headers(input, "exact.headers", "blob");
    else
      refuse_field("exact", "an object with only key, message and headers");
  });
  return found;
}

/// Replaces `shown` by its exact bytes. Throws if the two differ, because one was then edited, and sending the other
/// would lose the edit.
template <class Part>
void take_exact(std::string_view name, std::optional<Part>& exact, Part& shown) {
  if (!exact)
    return;
  if (!agrees(*exact, shown))
    throw std::invalid_argument{
        fmt::format("\"{0}\" and \"exact.{0}\" differ, so one was edited; to send \"{0}\" as it "
                    "stands, with any U+FFFD in it, remove \"exact.{0}\"",
                    name)};
  shown = std::move(*exact);
}

/// Collects the fields of one line's object into a record.
class record_fields {
public:
  record_fields(std::string_view key_type, std::string_view value_type)
      : key_type_{key_type}, value_type_{value_type} {}

  void read(json_cursor& input, const std::string& name) {
    if (!read_known(input, name)) {
      input.skip();
      unknown_ = unknown_ ? unknown_ : name.substr(0, 40);
    } else if (!seen_.insert(name).second) {
      refuse_field(name, "there only once");
    }
  }

  text_record finish() && {
    if (!seen_.contains("message"))
      throw std::invalid_argument{"it is no JSON object with a field \"message\"; to send each line as a value, "
                                  "give --format value"};
    // An unknown field may be a known one that is misspelt or renamed, unless all the known ones are there.
    if (unknown_ && !std::ranges::all_of(sent_fields, [this](const char* name) { return seen_.contains(name); }))
      throw std::invalid_argument{
          fmt::format("its field \"{}\" would be lost, since a record has only {}; rename or remove the field, or give "
                      "--format value to send each line as a value",
                      *unknown_, fmt::join(sent_fields, ", "))};
    take_exact("key", exact_.key, record_.key);
    take_exact("message", exact_.message, record_.value);
    take_exact("headers", exact_.headers, record_.headers);
    return std::move(record_);
  }

private:
  bool read_known(json_cursor& input, const std::string& name) {
    if (name == "key") {
      record_.key = read_field(input, name, key_type_, "; give the --key-type that weir consume had");
    } else if (name == "message") {
      record_.value = read_field(input, name, value_type_, "; give the --value-type that weir consume had");
    } else if (name == "topic") {
      record_.topic = read_field(input, name, "string").value_or("");
    } else if (name == "headers") {
      record_.headers = read_headers(input, name, "string");
    } else if (name == "partition") {
      record_.partition = static_cast<std::int32_t>(read_integer(input, name, 0, INT32_MAX).value_or(any_partition));
    } else if (name == "messageTimestamp") {
      if (const auto time = read_integer(input, name, INT64_MIN, INT64_MAX).value_or(-1); time != -1)
        record_.timestamp.emplace(std::chrono::milliseconds{time});
    } else if (name == "exact") {
      exact_ = read_exact(input);
    } else if (name == "offset") {
      input.skip();
    } else {
      return false;
    }
    return true;
  }

  std::string_view key_type_;
  std::string_view value_type_;
  text_record record_;
  exact_parts exact_;
  std::set<std::string> seen_;
  std::optional<std::string> unknown_; ///< The first such field.
};

} // namespace

expected<text_record> read_json_record(std::string_view line, std::string_view key_type,
                                       std::string_view value_type) try {
  const bool is_nested = key_type == "registry" || value_type == "registry";
  if (const auto fits = detail::check_json_text(line, is_nested ? nested_line_limits : line_limits); !fits)
    return fail(fits.error());
  const auto last = line.find_last_not_of(" \t");
  if (last != std::string_view::npos && std::string_view{"{[],"}.find(line[last]) != std::string_view::npos)
    return fail(errc::malformed_record, "it is not valid JSON for a record; give one whole object a line, with no list "
                                        "around them, as jq -c prints it");
  json_cursor input{line};
  record_fields fields{key_type, value_type};
  if (input.peek() == '{')
    input.read_object([&](const std::string& name) { fields.read(input, name); });
  else
    input.skip();
  input.finish();
  return std::move(fields).finish();
} catch (const std::invalid_argument& problem) {
  return fail(errc::malformed_record, problem.what());
}

bool begins_json_record(std::string_view text) {
  std::set<std::string> missing{"topic", "partition", "offset", "messageTimestamp"};
  if (!text.starts_with('{') || !detail::check_json_text(text, nested_line_limits))
    return false;
  try {
    json_cursor input{text};
    input.read_object([&](const std::string& name) {
      missing.erase(name);
      input.skip();
    });
    return missing.empty();
  } catch (const std::invalid_argument&) {
    return missing.empty();
  }
}

} // namespace weir::cli
