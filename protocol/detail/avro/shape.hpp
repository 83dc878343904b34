// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <string_view>
#include <typeindex>
#include <vector>

namespace weir::detail::avro {

/// The kinds of C++ type that can hold Avro's values.
enum class form : std::uint8_t {
  nothing, ///< `std::monostate`.
  boolean,
  integer,
  real,
  text,
  bytes,
  fixed,
  enumeration,
  decimal,
  duration,    ///< `avro_duration`.
  time_span,   ///< A `std::chrono::duration`.
  system_time, ///< A `std::chrono::sys_time`.
  local_time,  ///< A `std::chrono::local_time`.
  optional,
  pointer,
  variant,
  sequence,
  bits, ///< `std::vector<bool>`, whose items have no address.
  map,
  record,
};

struct shape;

/// A member of a struct, an alternative of a variant, or what a container or an optional holds.
struct part {
  const shape* type = nullptr;
  std::string name{};     ///< Empty if `inspect` gives none.
  std::size_t offset = 0; ///< From the start of the struct.
};

using entry_visitor = std::function<void(std::string_view key, const void* value)>;

/// Describes a C++ type at run time, so that the codec is compiled once and not for each type.
struct shape {
  form kind = form::nothing;
  std::string name{}; ///< As the compiler spells it, or as `inspect` gives it.
  std::size_t size = 0;
  bool is_signed = false;
  int scale = 0;                 ///< Of a decimal.
  std::intmax_t nanoseconds = 0; ///< In a tick of a time, or 0 if that is no whole number.
  std::vector<part> parts{};
  std::string_view enumerators{}; ///< The compiler's text for the values from 0 on.
  std::string problem{};          ///< Why the type's `inspect` cannot be used.

  /// Gives the item, alternative or content with this index, and makes it if it is missing. A sequence grows by one.
  void* (*open)(void* value, std::size_t index) = nullptr;
  /// Keeps only so many items. An optional, a pointer and a map take only 0.
  void (*truncate)(void* value, std::size_t count) = nullptr;
  /// Gives the number of items, which is 0 or 1 for an optional or a pointer, or the index of a variant.
  std::size_t (*count)(const void* value) = nullptr;
  /// Gives the item, alternative or content with this index, which must exist.
  const void* (*at)(const void* value, std::size_t index) = nullptr;
  /// Gives the map's value for the key, and makes it if it is missing.
  void* (*entry)(void* value, std::string_view key) = nullptr;
  void (*each_entry)(const void* value, const entry_visitor& visit) = nullptr;
  void (*assign)(void* value, std::string_view bytes) = nullptr;
  std::string_view (*view)(const void* value) = nullptr;
};

/// Owns the shapes of a type and of all its parts, which may point to each other in a circle.
using shape_set = std::map<std::type_index, shape>;

/// Adds a type to the set, and gives its shape. `describe<T>` is one.
using shape_source = std::function<const shape*(shape_set& shapes)>;

} // namespace weir::detail::avro
