// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/json_leaves.hpp>

#include <weir/protocol/detail/base64.hpp>
#include <weir/runtime/avro/logical_text.hpp>

#include <utf8cpp/utf8.h>

#include <limits>

namespace weir::detail::avro {

namespace {

logical meaning_in(json_form notation, const node& type) {
  const bool is_too_long = type.meaning == logical::decimal && type.precision > max_decimal_digits;
  return notation == json_form::value && !is_too_long ? type.meaning : logical::none;
}

std::optional<std::int64_t> integer_from(const json_tree& value, const node& type, logical meaning) {
  const auto number = meaning == logical::time && value.kind == json_kind::string ? parse_time(value.text, *type.unit)
                                                                                  : value.as_number<std::int64_t>();
  return number && (type.kind == type::int64 || std::in_range<std::int32_t>(*number)) ? number : std::nullopt;
}

template <class Real>
bool write_real(output& out, const json_tree& value, json_form notation) {
  using bounds = std::numeric_limits<Real>;
  if (notation == json_form::value)
    refuse_rounding<Real>(value);
  auto number = value.as_number<Real>();
  if (value.kind == json_kind::string && value.text == "NaN")
    number = bounds::quiet_NaN();
  if (value.kind == json_kind::string && (value.text == "Infinity" || value.text == "-Infinity"))
    number = value.text.starts_with('-') ? -bounds::infinity() : bounds::infinity();
  if (number)
    out.write_fixed(*number);
  return number.has_value();
}

std::optional<std::string> duration_from(const json_tree& value) {
  std::string bytes;
  for (const auto* const name : {"months", "days", "milliseconds"}) {
    const auto* const given = value.find(name);
    const auto number = given ? given->as_number<std::uint32_t>() : std::nullopt;
    if (!number || value.items.size() != 3)
      return std::nullopt;
    output{bytes}.write_fixed(*number);
  }
  return bytes;
}

std::optional<std::string> code_points_from(std::string_view text) {
  std::string bytes;
  for (const auto point : utf8::utf8to32(text)) {
    if (point > 0xff)
      return std::nullopt;
    bytes += static_cast<char>(point);
  }
  return bytes;
}

std::optional<std::string> bytes_from(const json_tree& value, const node& type, json_form notation) {
  const auto meaning = meaning_in(notation, type);
  if (meaning == logical::duration)
    return duration_from(value);
  if (meaning == logical::decimal && (value.kind == json_kind::string || value.kind == json_kind::number))
    return parse_decimal(value.text, type);
  if (value.kind != json_kind::string)
    return std::nullopt;
  if (meaning == logical::uuid)
    return parse_uuid(value.text);
  return notation == json_form::value ? from_base64(value.text) : code_points_from(value.text);
}

std::string wanted_bytes(const node& type, json_form notation) {
  switch (meaning_in(notation, type)) {
    case logical::decimal:
      return "a number with at most " + std::to_string(type.precision - type.scale) + " digits before the point and " +
             std::to_string(type.scale) + " after it";
    case logical::uuid:
      return "a UUID, such as \"123e4567-e89b-12d3-a456-426614174000\"";
    case logical::duration:
      return R"(an object of the whole numbers "months", "days" and "milliseconds")";
    default:
      if (type.kind == type::string)
        return "a string";
      return (type.kind == type::fixed ? std::to_string(type.size) + " bytes" : "bytes") +
             (notation == json_form::value ? " in base64" : " as a string");
  }
}

} // namespace

bool write_json_leaf(output& out, const node& type, const json_tree& value, json_form notation) {
  const auto meaning = meaning_in(notation, type);
  switch (type.kind) {
    case type::boolean:
      if (value.kind == json_kind::boolean)
        out.write_fixed(value.text == "true");
      return value.kind == json_kind::boolean;
    case type::int32:
    case type::int64: {
      const auto number = integer_from(value, type, meaning);
      if (number)
        out.write_long(*number);
      return number.has_value();
    }
    case type::float32:
      return write_real<float>(out, value, notation);
    case type::float64:
      return write_real<double>(out, value, notation);
    case type::string:
      if (value.kind != json_kind::string || (meaning == logical::uuid && !is_uuid(value.text)))
        return false;
      out.write_bytes(value.text);
      return true;
    case type::bytes:
    case type::fixed: {
      const auto bytes = bytes_from(value, type, notation);
      if (!bytes || (type.kind == type::fixed && bytes->size() != type.size))
        return false;
      out.write_bytes_of(type, *bytes);
      return true;
    }
    case type::enumeration: {
      const auto index = value.kind == json_kind::string ? type.position_of(value.text) : std::nullopt;
      if (index)
        out.write_index(*index);
      return index.has_value();
    }
    default:
      return type.kind == type::null && value.kind == json_kind::null;
  }
}

std::string wanted_json(const node& type, json_form notation) {
  switch (type.kind) {
    case type::null:
      return "null";
    case type::boolean:
      return "true or false";
    case type::int32:
    case type::int64:
      if (meaning_in(notation, type) == logical::time)
        return "a " + type.logical_name + " such as \"" + format_time(0, *type.unit).value_or("") +
               "\", or its whole number";
      return type.kind == type::int32 ? "a whole number that fits in 32 bits" : "a whole number that fits in 64 bits";
    case type::float32:
    case type::float64:
      return "a number that fits in a " + std::string{branch_name(type)} + R"(, "NaN", "Infinity" or "-Infinity")";
    case type::enumeration:
      return "a symbol of " + to_string(type);
    case type::array:
      return "an array";
    case type::record:
    case type::map:
      return "an object";
    case type::choice:
      return "a value of the " + to_string(type);
    default:
      return wanted_bytes(type, notation);
  }
}

} // namespace weir::detail::avro
