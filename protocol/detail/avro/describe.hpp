// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/avro_inspector.hpp>
#include <weir/protocol/avro_types.hpp>

#include <algorithm>
#include <chrono>
#include <limits>

/// Finds the shape of a C++ type.
namespace weir::detail::avro {

/// The values of an enum whose names are known, from 0 on.
inline constexpr std::size_t max_enumerators = 256;

/// GCC and Clang spell out a function's template arguments, which is the only way to learn such names in C++20.
template <class T>
std::string_view spell_type() {
  const std::string_view text = __PRETTY_FUNCTION__;
  const auto from = text.find("T = ") + 4;
  return text.substr(from, std::min(text.find(';'), text.rfind(']')) - from);
}

template <auto... Values>
const char* spell_values() {
  return __PRETTY_FUNCTION__;
}

template <class Enum, std::size_t... Index>
const char* spell_enumerators(std::index_sequence<Index...> /*all*/) {
  return spell_values<static_cast<Enum>(Index)...>();
}

template <class T>
inline constexpr bool is_decimal = false;
template <int Scale, class Integer>
inline constexpr bool is_decimal<decimal<Scale, Integer>> = true;

template <int Scale, class Integer>
void describe_decimal(shape& into, decimal<Scale, Integer> /*sample*/) {
  static_assert(Integer{1} / 2 == 0 && Integer{} - 1 < 0 && sizeof(Integer) >= 8,
                "a weir::decimal holds a std::int64_t or an __int128");
  into.kind = form::decimal;
  into.scale = Scale;
}

template <class Duration>
void describe_time(shape& into, form kind) {
  using tick = std::ratio_divide<typename Duration::period, std::nano>;
  into.kind = kind;
  into.is_signed = std::is_integral_v<typename Duration::rep> && std::is_signed_v<typename Duration::rep>;
  into.nanoseconds = tick::den == 1 ? tick::num : 0;
}

template <class T>
void describe_enum(shape& into) {
  using number = std::underlying_type_t<T>;
  constexpr bool has_fixed_type = requires { T{number{}}; }; // Otherwise it cannot hold the values that are tried.
  static_assert(has_fixed_type, "an enum for Avro must be an enum class");
  constexpr auto count = std::min<std::size_t>(std::numeric_limits<number>::max(), max_enumerators - 1) + 1;
  into.kind = form::enumeration;
  if constexpr (has_fixed_type)
    into.enumerators = spell_enumerators<T>(std::make_index_sequence<count>{});
}

template <class T, class Clock>
concept time_of = is_a<T, std::chrono::time_point> && std::is_same_v<typename T::clock, Clock>;

template <class T>
concept inspectable = requires(avro_inspector& f, T& x) { inspect(f, x); };

// NOLINTBEGIN(misc-no-recursion): a type may hold itself, and `describe` visits each type once.
template <class T>
void describe_record(shape& into, shape_set& shapes) {
  static_assert(inspectable<T>,
                "Avro has no type for this one; give a struct an inspect function, or see docs/avro.md");
  static_assert(!inspectable<T> || std::is_default_constructible_v<T>, "a struct for Avro needs a default constructor");
  into.kind = form::record;
  if constexpr (inspectable<T> && std::is_default_constructible_v<T>) {
    const auto sample = std::make_unique<T>();
    avro_inspector inspector{shapes, into, sample.get()};
    static_cast<void>(inspect(inspector, *sample));
  }
}

template <class... Parts>
void describe_parts(shape& into, form kind, shape_set& shapes) {
  into.kind = kind;
  into.parts = {part{describe<Parts>(shapes)}...};
}

template <class T>
void describe_compound(shape& into, shape_set& shapes) {
  if constexpr (is_a<T, std::optional>) {
    describe_parts<typename T::value_type>(into, form::optional, shapes);
    reach_content<T>(into);
  } else if constexpr (is_a<T, std::unique_ptr> || is_a<T, std::shared_ptr>) {
    describe_parts<std::remove_const_t<typename T::element_type>>(into, form::pointer, shapes);
    reach_content<T>(into);
  } else if constexpr (is_a<T, std::variant>) {
    [&]<class... Each>(std::variant<Each...>*) {
      describe_parts<Each...>(into, form::variant, shapes);
    }(static_cast<T*>(nullptr));
    reach_alternatives<T>(into, std::make_index_sequence<std::variant_size_v<T>>{});
  } else if constexpr (std::is_same_v<T, std::vector<bool>>) {
    describe_parts<bool>(into, form::bits, shapes);
  } else if constexpr (sequence_like<T>) {
    describe_parts<typename T::value_type>(into, form::sequence, shapes);
    reach_items<T>(into);
  } else if constexpr (map_like<T>) {
    describe_parts<typename T::mapped_type>(into, form::map, shapes);
    reach_entries<T>(into);
  } else {
    describe_record<T>(into, shapes);
  }
}

/// Adds `T` and all its parts to the set. A type that Avro cannot hold does not compile.
template <class T>
const shape* describe(shape_set& shapes) {
  const auto [place, is_new] = shapes.try_emplace(typeid(T));
  auto& into = place->second;
  if (!is_new)
    return &into;
  into.name = spell_type<T>();
  into.size = sizeof(T);
  into.is_signed = std::is_signed_v<T>;
  if constexpr (std::is_same_v<T, std::monostate>) {
    into.kind = form::nothing;
  } else if constexpr (std::is_same_v<T, bool>) {
    into.kind = form::boolean;
  } else if constexpr (std::is_arithmetic_v<T>) {
    into.kind = std::is_integral_v<T> ? form::integer : form::real;
  } else if constexpr (std::is_same_v<T, std::string>) {
    into.kind = form::text;
    into.name = "std::string";
  } else if constexpr (byte_vector<T>) {
    into.kind = form::bytes;
    reach_bytes<T>(into);
  } else if constexpr (is_byte_array<T>) {
    into.kind = form::fixed;
  } else if constexpr (std::is_enum_v<T>) {
    describe_enum<T>(into);
  } else if constexpr (is_decimal<T>) {
    describe_decimal(into, T{});
  } else if constexpr (std::is_same_v<T, avro_duration>) {
    into.kind = form::duration;
  } else if constexpr (is_a<T, std::chrono::duration>) {
    describe_time<T>(into, form::time_span);
  } else if constexpr (time_of<T, std::chrono::system_clock>) {
    describe_time<typename T::duration>(into, form::system_time);
  } else if constexpr (time_of<T, std::chrono::local_t>) {
    describe_time<typename T::duration>(into, form::local_time);
  } else {
    describe_compound<T>(into, shapes);
  }
  return &into;
}
// NOLINTEND(misc-no-recursion)

} // namespace weir::detail::avro
