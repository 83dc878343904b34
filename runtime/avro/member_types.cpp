// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/bound.hpp>

#include <weir/runtime/avro/refusal.hpp>

#include <algorithm>
#include <array>

namespace weir::detail::avro {

namespace {

/// The digits that 64 and 128 bits always hold.
constexpr std::size_t max_digits_64 = 18;
constexpr std::size_t max_digits_128 = 38;

bool holds_integer(const shape& held, const node& type) {
  const bool is_wide_enough = held.is_signed && (held.size == 8 || (held.size == 4 && type.kind == type::int32));
  return is_wide_enough && (held.kind == form::integer || (type.unit != nullptr && held.kind == type.unit->member &&
                                                           held.nanoseconds == type.unit->nanoseconds));
}

bool holds_decimal(const shape& held, const node& type) {
  return held.kind == form::decimal && type.meaning == logical::decimal && std::cmp_equal(held.scale, type.scale) &&
         type.precision <= (held.size == 8 ? max_digits_64 : max_digits_128);
}

std::string wanted_time(const time_unit& unit) {
  if (unit.nanoseconds == nanoseconds_per_day)
    return "std::chrono::sys_days";
  const std::string prefix = unit.nanoseconds == 1'000 ? "micro" : "milli";
  auto tick = "std::chrono::" + (unit.nanoseconds == 1 ? "nano" : prefix) + "seconds";
  if (unit.member == form::time_span)
    return tick;
  return (unit.member == form::system_time ? "std::chrono::sys_time<" : "std::chrono::local_time<") + tick + '>';
}

std::string folded_name(std::string_view name) {
  std::string folded;
  for (const auto letter : name.substr(name.find_last_of(".:") + 1))
    if (letter != '_')
      folded += letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  return folded;
}

/// Splits `... = {color::red, (color)1}]`, or the same in angle brackets, and gives an empty name for a bare number.
std::vector<std::string_view> enumerator_names(std::string_view spelled) {
  spelled.remove_prefix(spelled.find(" = ") + 4);
  std::vector<std::string_view> names;
  int depth = 0;
  for (std::size_t i = 0, start = 0; i < spelled.size() && depth >= 0; ++i) {
    depth += std::string_view{"<({"}.find(spelled[i]) == std::string_view::npos ? 0 : 1;
    depth -= std::string_view{">)}"}.find(spelled[i]) == std::string_view::npos ? 0 : 1;
    if (depth < 0 || (depth == 0 && spelled[i] == ',')) {
      auto name = spelled.substr(start, i - start);
      name.remove_prefix(name.find_last_of(":) ") + 1);
      names.push_back(name.find_first_of("0123456789'") == 0 ? "" : name);
      start = i + 1;
    }
  }
  return names;
}

} // namespace

bool holds_leaf(const shape& held, const node& type) {
  switch (type.kind) {
    case type::null:
      return held.kind == form::nothing;
    case type::boolean:
      return held.kind == form::boolean;
    case type::int32:
    case type::int64:
      return holds_integer(held, type);
    case type::float32:
    case type::float64:
      return held.kind == form::real && held.size == (type.kind == type::float32 ? sizeof(float) : sizeof(double));
    case type::string:
      return held.kind == form::text;
    case type::enumeration:
      return held.kind == form::enumeration || held.kind == form::text;
    case type::bytes: // A string for a decimal would suggest its digits.
      return held.kind == form::bytes || (held.kind == form::text && type.meaning != logical::decimal) ||
             holds_decimal(held, type);
    case type::fixed:
      return held.kind == form::bytes || (held.kind == form::fixed && held.size == type.size) ||
             (held.kind == form::duration && type.meaning == logical::duration) || holds_decimal(held, type);
    default:
      return false;
  }
}

std::string wanted_member(const node& type) {
  constexpr std::array<const char*, 13> by_type{"std::monostate",
                                                "bool",
                                                "std::int32_t",
                                                "std::int64_t",
                                                "float",
                                                "double",
                                                "weir::blob",
                                                "std::string",
                                                "a struct",
                                                "an enum class",
                                                "weir::blob",
                                                "a std::vector",
                                                "a std::map with keys of std::string"};
  if (type.unit)
    return wanted_time(*type.unit);
  if (type.meaning == logical::duration)
    return "weir::avro_duration";
  if (type.meaning == logical::decimal && type.precision <= max_digits_128)
    return "weir::decimal<" + std::to_string(type.scale) + (type.precision <= max_digits_64 ? ">" : ", __int128>");
  if (type.kind == type::fixed && type.size > 0)
    return "std::array<std::byte, " + std::to_string(type.size) + '>';
  if (type.kind != type::choice)
    return by_type.at(static_cast<std::size_t>(type.kind));
  if (type.branches.size() == 2 && type.position_of("null"))
    return "a std::optional";
  return "a std::variant with an alternative for each branch, in the same order";
}

bool is_like_name(std::string_view native, std::string_view avro) {
  return folded_name(native) == folded_name(avro);
}

std::vector<std::size_t> match_enumerators(const shape& held, const node& type) {
  const auto names = enumerator_names(held.enumerators);
  std::vector<std::size_t> values;
  for (const auto& symbol : type.symbols) {
    const auto is_like = [&](std::string_view name) { return !name.empty() && is_like_name(name, symbol); };
    auto found = std::ranges::find(names, symbol);
    if (found == names.end() && std::ranges::count_if(names, is_like) == 1)
      found = std::ranges::find_if(names, is_like);
    const auto value = static_cast<std::size_t>(found - names.begin());
    if (found == names.end() || std::ranges::count(values, value) > 0)
      refuse_schema(held.name + " needs an enumerator of its own for the symbol " + in_quotes(symbol) +
                    ", with that name and a value from 0 to " + std::to_string(names.size() - 1) +
                    "; a std::string holds any symbol");
    values.push_back(value);
  }
  return values;
}

} // namespace weir::detail::avro
