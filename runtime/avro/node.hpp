// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/avro/shape.hpp>
#include <weir/runtime/avro/json_tree.hpp>

#include <deque>

namespace weir::detail::avro {

/// The primitive types come first. `choice` is a union.
enum class type : std::uint8_t {
  null,
  boolean,
  int32,
  int64,
  float32,
  float64,
  bytes,
  string,
  record,
  enumeration,
  fixed,
  array,
  map,
  choice,
};

/// `unknown` is also one that is not valid. Such a value counts as its base type, but gets no other meaning.
enum class logical : std::uint8_t { none, unknown, decimal, uuid, duration, time };

/// A logical type that counts ticks.
struct time_unit {
  std::string_view name;
  type base;
  form member;
  std::int64_t nanoseconds;
};

inline constexpr std::int64_t nanoseconds_per_day = 86'400'000'000'000;

struct node;

struct field {
  std::string name;
  std::vector<std::string> aliases;
  const node* type = nullptr;
  const json_tree* default_value = nullptr; ///< It is checked only where it is used: registries hold many a wrong one.
};

/// One type in a schema.
struct node {
  type kind = type::null;
  std::string name{};                 ///< The full name of a record, an enum or a fixed type.
  std::vector<std::string> aliases{}; ///< As they are written.
  std::vector<field> fields{};
  std::vector<std::string> symbols{};
  std::map<std::string, std::size_t, std::less<>> positions{}; ///< Of the fields, symbols or branches, by name.
  std::optional<std::size_t> default_symbol{};
  std::vector<const node*> branches{};
  const node* items = nullptr; ///< Of an array, or the values of a map.
  std::size_t size = 0;        ///< Of a fixed type.

  logical meaning = logical::none;
  std::string logical_name{};
  const time_unit* unit = nullptr;
  std::size_t precision = 0;
  std::size_t scale = 0;

  [[nodiscard]] std::optional<std::size_t> position_of(std::string_view wanted) const;
};

struct schema {
  std::deque<json_tree> documents; ///< They hold the defaults.
  std::deque<node> nodes;
  const node* root = nullptr;
};

/// Gives the type that a schema calls so.
std::optional<type> type_named(std::string_view name);

/// Gives the full name, or else the type's name. No two branches of a union have the same.
std::string_view branch_name(const node& of);

/// Gives what follows the last dot.
std::string_view simple_name(std::string_view full);

/// Gives the full name that a name has inside a namespace.
std::string qualified(std::string_view name, std::string_view space);
std::string_view namespace_of(std::string_view full);

/// Names the type for an error, as in `long (timestamp-millis)` or `union of null and string`.
std::string to_string(const node& of);

/// Sets `meaning` and what belongs to it, from the attributes in the type's definition.
void read_logical_type(node& into, const json_tree& definition);

} // namespace weir::detail::avro
