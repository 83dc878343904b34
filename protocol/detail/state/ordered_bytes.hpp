// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_format.hpp>
#include <weir/protocol/detail/state_inspector.hpp>

/// The form of a `state_map`'s keys, whose bytes sort as the keys do.
namespace weir::detail {

inline constexpr std::uint64_t ordered_sign_bit = std::uint64_t{1} << 63U;

template <class T>
void append_ordered(std::string& out, const T& value) {
  if constexpr (std::is_same_v<T, std::string>) {
    append_escaped(out, value);
  } else if constexpr (is_instance<T, std::chrono::duration>) {
    append_ordered(out, value.count());
  } else if constexpr (is_instance<T, std::chrono::time_point>) {
    append_ordered(out, value.time_since_epoch());
  } else if constexpr (is_instance<T, std::pair> || is_instance<T, std::tuple>) {
    std::apply([&out](const auto&... parts) { (append_ordered(out, parts), ...); }, value);
  } else if constexpr (std::is_enum_v<T>) {
    append_ordered(out, static_cast<std::int64_t>(value));
  } else {
    static_assert(std::is_integral_v<T> && !std::is_same_v<T, char>,
                  "the key of a state_map is a whole number, an enum, a std::string, a duration or a time point, or a "
                  "pair or tuple of those");
    if constexpr (std::is_integral_v<T>)
      append_big_endian(out, static_cast<std::uint64_t>(value) ^ (std::is_signed_v<T> ? ordered_sign_bit : 0));
  }
}

template <class T>
std::string ordered_bytes(const T& value) {
  std::string bytes;
  append_ordered(bytes, value);
  return bytes;
}

/// Throws `bad_bytes`.
template <class T>
T take_ordered(std::string_view& rest) {
  if constexpr (std::is_same_v<T, std::string>) {
    if (auto text = take_escaped(rest))
      return std::move(*text);
  } else if constexpr (is_instance<T, std::chrono::duration>) {
    return T{take_ordered<typename T::rep>(rest)};
  } else if constexpr (is_instance<T, std::chrono::time_point>) {
    return T{take_ordered<typename T::duration>(rest)};
  } else if constexpr (is_instance<T, std::pair> || is_instance<T, std::tuple>) {
    T value{};
    std::apply([&rest]<class... Parts>(Parts&... parts) { ((parts = take_ordered<Parts>(rest)), ...); }, value);
    return value;
  } else if constexpr (std::is_enum_v<T>) {
    return static_cast<T>(take_ordered<std::int64_t>(rest));
  } else if constexpr (std::is_integral_v<T>) {
    if (const auto bits = take_big_endian(rest))
      if (const auto wide = *bits ^ (std::is_signed_v<T> ? ordered_sign_bit : 0);
          static_cast<std::uint64_t>(static_cast<T>(wide)) == wide)
        return static_cast<T>(wide);
  }
  throw bad_bytes{"the key of an element does not fit its type"};
}

} // namespace weir::detail
