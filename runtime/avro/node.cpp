// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/node.hpp>

#include <weir/runtime/avro/refusal.hpp>

#include <algorithm>
#include <array>
#include <cmath>

namespace weir::detail::avro {

namespace {

constexpr std::array<std::string_view, 14> type_names{"null",   "boolean", "int",  "long",  "float", "double", "bytes",
                                                      "string", "record",  "enum", "fixed", "array", "map",    "union"};

constexpr std::array<time_unit, 9> time_units{{
    {"date", type::int32, form::system_time, nanoseconds_per_day},
    {"time-millis", type::int32, form::time_span, 1'000'000},
    {"time-micros", type::int64, form::time_span, 1'000},
    {"timestamp-millis", type::int64, form::system_time, 1'000'000},
    {"timestamp-micros", type::int64, form::system_time, 1'000},
    {"timestamp-nanos", type::int64, form::system_time, 1},
    {"local-timestamp-millis", type::int64, form::local_time, 1'000'000},
    {"local-timestamp-micros", type::int64, form::local_time, 1'000},
    {"local-timestamp-nanos", type::int64, form::local_time, 1},
}};

/// Returns whether the attributes are valid.
bool read_decimal(node& into, const json_tree& definition) {
  const auto* const given_precision = definition.find("precision");
  const auto* const given_scale = definition.find("scale");
  const auto precision = given_precision ? given_precision->as_number<std::uint32_t>().value_or(0) : 0;
  const auto scale = given_scale ? given_scale->as_number<std::size_t>().value_or(SIZE_MAX) : 0;
  if (precision == 0 || scale > precision)
    return false;
  into.precision = precision;
  into.scale = scale;
  return into.kind == type::bytes ||
         (into.kind == type::fixed && precision <= (8 * static_cast<double>(into.size) - 1) * std::log10(2.0));
}

} // namespace

std::optional<std::size_t> node::position_of(std::string_view wanted) const {
  const auto found = positions.find(wanted);
  return found == positions.end() ? std::nullopt : std::optional{found->second};
}

std::optional<type> type_named(std::string_view name) {
  const auto index = std::ranges::find(type_names, name == "error" ? "record" : name) - type_names.begin();
  return index < static_cast<int>(type::choice) ? std::optional{static_cast<type>(index)} : std::nullopt;
}

std::string_view branch_name(const node& of) {
  return of.name.empty() ? type_names.at(static_cast<std::size_t>(of.kind)) : of.name;
}

std::string_view simple_name(std::string_view full) {
  return full.substr(full.rfind('.') + 1);
}

std::string qualified(std::string_view name, std::string_view space) {
  if (name.starts_with('.'))
    return std::string{name.substr(1)};
  if (space.empty() || name.find('.') != std::string_view::npos)
    return std::string{name};
  return std::string{space}.append(1, '.').append(name);
}

std::string_view namespace_of(std::string_view full) {
  const auto dot = full.rfind('.');
  return full.substr(0, dot == std::string_view::npos ? 0 : dot);
}

std::string to_string(const node& of) {
  std::string text{type_names.at(static_cast<std::size_t>(of.kind))};
  if (!of.name.empty())
    text += ' ' + in_quotes(of.name);
  if (of.kind == type::fixed)
    text += " of " + std::to_string(of.size) + " bytes";
  for (std::size_t i = 0; i < of.branches.size(); ++i) {
    const auto* const joint = i + 1 < of.branches.size() ? ", " : " and ";
    text.append(i == 0 ? " of " : joint).append(branch_name(*of.branches[i]));
  }
  if (of.meaning == logical::decimal)
    text += " (decimal with precision " + std::to_string(of.precision) + " and scale " + std::to_string(of.scale) + ')';
  else if (of.meaning != logical::none)
    text += " (" + of.logical_name + (of.meaning == logical::unknown ? ", which is unknown or not valid)" : ")");
  return text;
}

void read_logical_type(node& into, const json_tree& definition) {
  const auto* const given = definition.find("logicalType");
  if (!given || given->kind != json_kind::string)
    return;
  const auto& name = into.logical_name = given->text;
  const auto is_fixed = [&](std::size_t size) { return into.kind == type::fixed && into.size == size; };
  into.meaning = logical::unknown;
  if (name == "decimal" && read_decimal(into, definition))
    into.meaning = logical::decimal;
  if (name == "uuid" && (into.kind == type::string || is_fixed(16)))
    into.meaning = logical::uuid;
  if (name == "duration" && is_fixed(12))
    into.meaning = logical::duration;
  for (const auto& unit : time_units) {
    if (unit.name == name && unit.base == into.kind) {
      into.meaning = logical::time;
      into.unit = &unit;
    }
  }
}

} // namespace weir::detail::avro
