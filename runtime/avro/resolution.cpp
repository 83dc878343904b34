// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/resolution.hpp>

namespace weir::detail::avro {

namespace {

/// How well two types match, the best first.
enum class likeness : std::uint8_t { same, alias, simple_name, promotion, none };

bool has_meaning(const node& type) {
  return type.meaning != logical::none && type.meaning != logical::unknown;
}

likeness compare_names(const node& from, const node& to, direction way) {
  const auto compare_with_aliases = [](const node& named, const node& owner) {
    const auto in_full = [&](const std::string& alias) { return qualified(alias, namespace_of(owner.name)); };
    if (std::ranges::count(owner.aliases, named.name, in_full) > 0)
      return likeness::alias;
    const auto wanted = simple_name(named.name);
    const bool is_like =
        simple_name(owner.name) == wanted || std::ranges::count(owner.aliases, wanted, simple_name) > 0;
    return is_like ? likeness::simple_name : likeness::none;
  };
  if (from.name == to.name)
    return likeness::same;
  return std::min(compare_with_aliases(from, to),
                  way == direction::writing ? compare_with_aliases(to, from) : likeness::none);
}

likeness compare_types(const node& from, const node& to, direction way) {
  if (from.kind == to.kind)
    return compare_names(from, to, way);
  const auto is_text = [](type kind) { return kind == type::string || kind == type::bytes; };
  const bool widens = from.kind >= type::int32 && from.kind < to.kind && to.kind <= type::float64;
  if (has_meaning(to) || from.meaning == logical::decimal) // An int is no timestamp, and a decimal no text.
    return likeness::none;
  return widens || (is_text(from.kind) && is_text(to.kind)) ? likeness::promotion : likeness::none;
}

/// The specification ignores logical types here, which would take microseconds for milliseconds.
bool meanings_match(const node& from, const node& to) {
  if (!has_meaning(to) || from.meaning == logical::none)
    return true;
  return from.meaning == to.meaning && from.unit == to.unit && from.scale == to.scale && from.precision == to.precision;
}

[[noreturn]] void refuse_types(const node& from, const node& to, direction way) {
  if (way == direction::reading)
    refuse_resolution("the writer's " + to_string(from) + " cannot be read as " + to_string(to));
  refuse_resolution(to_string(from) + " cannot be written as that schema's " + to_string(to));
}

} // namespace

void check_types_match(const node& from, const node& to, direction way) {
  if (compare_types(from, to, way) == likeness::none || from.size != to.size || !meanings_match(from, to))
    refuse_types(from, to, way);
}

std::size_t branch_for(const node& from, const node& to, direction way) {
  const auto compare = [&](const node* branch) { return compare_types(from, *branch, way); };
  const auto best = std::ranges::min_element(to.branches, {}, compare);
  if (best == to.branches.end() || compare(*best) == likeness::none)
    refuse_types(from, to, way);
  return static_cast<std::size_t>(best - to.branches.begin());
}

std::vector<std::optional<std::size_t>> match_fields(const node& from, const node& to, direction way) {
  std::vector<std::optional<std::size_t>> positions(from.fields.size());
  std::vector<bool> is_taken(to.fields.size());
  const auto join = [&](std::optional<std::size_t> source, std::optional<std::size_t> target) {
    if (source && target && !positions[*source] && !is_taken[*target]) {
      positions[*source] = target;
      is_taken[*target] = true;
    }
  };
  for (std::size_t i = 0; i < to.fields.size(); ++i)
    join(from.position_of(to.fields[i].name), i);
  for (std::size_t i = 0; i < to.fields.size(); ++i)
    for (const auto& alias : to.fields[i].aliases)
      join(from.position_of(alias), i);
  for (std::size_t i = 0; i < from.fields.size() && way == direction::writing; ++i)
    for (const auto& alias : from.fields[i].aliases)
      join(i, to.position_of(alias));
  return positions;
}

} // namespace weir::detail::avro
