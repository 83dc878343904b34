// SPDX-License-Identifier: Apache-2.0
#include "json_check.hpp"

#include <weir/runtime/avro/json_tree.hpp>
#include <weir/runtime/avro/limits.hpp>

#include <set>

namespace weir::cli {

namespace {

using detail::avro::in_field;
using detail::avro::json_kind;
using detail::avro::json_tree;
using detail::avro::refuse_rounding;
using detail::avro::refuse_value;
using proto_type = google::protobuf::Descriptor;
using proto_field = google::protobuf::FieldDescriptor;

/// The parser reads all but plain 64-bit numbers through a double, which keeps any 15 digits.
void check_whole_number(const std::string& text) {
  constexpr std::size_t safe_digits = 15;
  const auto point = text.find('.');
  const json_tree whole{json_kind::number, text.substr(0, point)};
  if ((!whole.as_number<std::int64_t>() && !whole.as_number<std::uint64_t>()) ||
      (point != std::string::npos &&
       (point > safe_digits || text.find_first_not_of('0', point + 1) != std::string::npos)))
    refuse_value("it must be a whole number in plain digits that fits its type");
}

const proto_field* field_named(const proto_type& type, const std::string& name) {
  for (int index = 0; index < type.field_count(); ++index)
    if (type.field(index)->json_name() == name)
      return type.field(index);
  return type.FindFieldByName(name);
}

void refuse_repeated_keys(const json_tree& value) {
  std::set<std::string_view> seen;
  for (const auto& item : value.items)
    if (value.kind == json_kind::object && !seen.insert(item.key).second)
      in_field(item.key, [] { refuse_value("it is there twice"); });
}

// NOLINTBEGIN(misc-no-recursion): parsing has limited the depth.
void check_message(const json_tree& value, const proto_type& type);

/// Checks what a `Struct`, a `Value` or a `ListValue` holds.
void check_free_form(const json_tree& value) {
  refuse_rounding<double>(value);
  refuse_repeated_keys(value);
  for (const auto& item : value.items)
    check_free_form(item);
}

void check_single(const json_tree& value, const proto_field& field) {
  const auto* const inner = field.message_type();
  const std::string name{inner ? inner->full_name() : ""};
  const bool is_any_value = name == "google.protobuf.Value";
  const bool is_null_type =
      field.enum_type() != nullptr && field.enum_type()->full_name() == "google.protobuf.NullValue";
  if (value.kind == json_kind::null && !is_any_value && !is_null_type)
    refuse_value("a list or a map cannot hold null");
  if (value.kind == json_kind::array && !is_any_value && name != "google.protobuf.ListValue")
    refuse_value("it has an array in the place of a single value");
  if (inner)
    check_message(value, *inner);
  else if (field.cpp_type() == proto_field::CPPTYPE_FLOAT)
    refuse_rounding<float>(value);
  else if (field.cpp_type() == proto_field::CPPTYPE_DOUBLE)
    refuse_rounding<double>(value);
  else if (field.cpp_type() <= proto_field::CPPTYPE_UINT64 || (field.enum_type() && value.kind == json_kind::number))
    check_whole_number(value.text);
}

void check_field(const json_tree& value, const proto_field& field) {
  if (value.kind == json_kind::null) // That stands for a field which is not set.
    return;
  if (!field.is_repeated()) {
    check_single(value, field);
    return;
  }
  if (value.kind != (field.is_map() ? json_kind::object : json_kind::array))
    refuse_value(field.is_map() ? "it must be an object" : "it must be an array");
  refuse_repeated_keys(value);
  for (const auto& item : value.items)
    check_single(item, field.is_map() ? *field.message_type()->field(1) : field);
}

void check_any(const json_tree& value, const proto_type& any) {
  const auto* const url = value.find("@type");
  const auto* const type =
      url ? any.file()->pool()->FindMessageTypeByName(url->text.substr(url->text.rfind('/') + 1)) : nullptr;
  if (!type)
    return;
  const auto* const wrapped = type->file()->package() == "google.protobuf" ? value.find("value") : nullptr;
  if (wrapped || type != &any)
    check_message(wrapped ? *wrapped : value, *type);
}

void check_message(const json_tree& value, const proto_type& type) {
  refuse_repeated_keys(value);
  const auto& file = type.file()->name();
  if (file == "google/protobuf/struct.proto") {
    check_free_form(value);
  } else if (file == "google/protobuf/any.proto") {
    check_any(value, type);
  } else if (file == "google/protobuf/wrappers.proto" && value.kind != json_kind::object) {
    check_field(value, *type.field(0));
  } else {
    std::set<const proto_field*> seen;
    for (const auto& item : value.items)
      if (const auto* const field = field_named(type, item.key))
        in_field(item.key, [&] {
          if (!seen.insert(field).second)
            refuse_value("it is there twice, under both of its names");
          check_field(item, *field);
        });
  }
}
// NOLINTEND(misc-no-recursion)

} // namespace

expected<void> check_proto_json(std::string_view text, const google::protobuf::Descriptor& type) try {
  check_message(detail::avro::parse_json_tree(text, detail::avro::max_json_bytes), type);
  return {};
} catch (const detail::avro::refusal& problem) {
  return fail(problem.as_error("it is no " + std::string{type.full_name()}));
}

} // namespace weir::cli
