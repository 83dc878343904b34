// SPDX-License-Identifier: Apache-2.0
#include "json_reader.hpp"

#include <weir/protocol/json_text.hpp>

#include <openssl/evp.h>
#include <spdlog/fmt/fmt.h>

namespace weir::cli {

namespace {

using nlohmann::json;

[[noreturn]] void refuse_field(std::string_view name, std::string_view wanted) {
  throw std::invalid_argument{fmt::format("\"{}\" must be {}", name, wanted)};
}

std::string from_base64(std::string_view name, const std::string& text) {
  std::string bytes(text.size(), '\0');
  const auto size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                    reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  const auto padding = text.size() - std::min(text.find('='), text.size());
  if (size < 0 || static_cast<std::size_t>(size) * 4 != text.size() * 3 || padding > 2 ||
      text.find_last_not_of('=') + 1 + padding != text.size())
    refuse_field(name, "base64");
  bytes.resize(static_cast<std::size_t>(size) - padding);
  return bytes;
}

template <std::integral T>
T to_number(std::string_view name, const json& value) {
  const bool fits = value.is_number_unsigned()
                        ? std::in_range<T>(value.get<std::uint64_t>())
                        : value.is_number_integer() && std::in_range<T>(value.get<std::int64_t>());
  if (!fits)
    refuse_field(name, fmt::format("a whole number from {} to {}", std::numeric_limits<T>::min(),
                                   std::numeric_limits<T>::max()));
  return value.get<T>();
}

template <std::floating_point T>
T to_number(std::string_view name, const json& value) {
  using limits = std::numeric_limits<T>;
  if (value == "NaN")
    return limits::quiet_NaN();
  if (value == "Infinity" || value == "-Infinity")
    return value == "Infinity" ? limits::infinity() : -limits::infinity();
  if (!value.is_number() || std::isinf(value.get<T>()))
    refuse_field(name, "a number that fits its type");
  return value.type() == json::value_t::number_integer && value == 0 ? -T{}
                                                                     : value.get<T>(); // Only `-0` is a signed zero.
}

template <class T>
std::string number_bytes(std::string_view name, const json& value) {
  std::string bytes;
  std::ignore = codec<T>::encode(to_number<T>(name, value), bytes);
  return bytes;
}

std::optional<std::string> to_field(std::string_view name, const json& value, std::string_view type) {
  static const std::map<std::string_view, std::string (*)(std::string_view, const json&)> numbers{
      {"int32", number_bytes<std::int32_t>},   {"int64", number_bytes<std::int64_t>},
      {"uint32", number_bytes<std::uint32_t>}, {"uint64", number_bytes<std::uint64_t>},
      {"float32", number_bytes<float>},        {"float64", number_bytes<double>}};
  if (value.is_null())
    return std::nullopt;
  if (const auto number = numbers.find(type); number != numbers.end())
    return number->second(name, value);
  if (!value.is_string())
    refuse_field(name, "a string or null; for a number, give the --key-type or --value-type that weir consume had");
  return type == "blob" ? from_base64(name, value.get_ref<const std::string&>()) : value.get<std::string>();
}

std::vector<header> to_headers(const json& list, std::string_view type) {
  const auto is_header = [](const json& pair) {
    return pair.is_array() && pair.size() == 2 && pair[0].is_string() && (pair[1].is_string() || pair[1].is_null());
  };
  if (!list.is_null() && (!list.is_array() || !std::ranges::all_of(list, is_header)))
    refuse_field("headers", "a list of [name, value] pairs of strings");
  std::vector<header> headers;
  for (const auto& pair : list)
    headers.push_back({to_field("headers", pair[0], type).value_or(""), to_field("headers", pair[1], type)});
  return headers;
}

} // namespace

expected<text_record> read_json_record(std::string_view line, std::string_view key_type,
                                       std::string_view value_type) try {
  auto parsed = detail::parse_json_text(line, {"it", errc::malformed_record, SIZE_MAX, 8});
  if (!parsed)
    return fail(parsed.error());
  auto& object = *parsed;
  if (!object.is_object() || !object.contains("message"))
    return fail(errc::malformed_record, "it is no JSON object with a field \"message\"");
  auto& exact = object["exact"];
  if (!exact.is_null() && !exact.is_object())
    refuse_field("exact", "an object");
  const auto field = [&](const char* name, std::string_view type) {
    return exact.contains(name) ? to_field(name, exact[name], "blob") : to_field(name, object[name], type);
  };
  text_record next{field("key", key_type), field("message", value_type), field("topic", "string").value_or("")};
  next.headers =
      exact.contains("headers") ? to_headers(exact["headers"], "blob") : to_headers(object["headers"], "string");
  if (const auto& partition = object["partition"]; !partition.is_null()) {
    next.partition = to_number<std::int32_t>("partition", partition);
    if (next.partition < 0)
      refuse_field("partition", "0 or more");
  }
  if (const auto& time = object["messageTimestamp"]; !time.is_null())
    next.timestamp.emplace(std::chrono::milliseconds{to_number<std::int64_t>("messageTimestamp", time)});
  return next;
} catch (const std::invalid_argument& problem) {
  return fail(errc::malformed_record, problem.what());
}

} // namespace weir::cli
