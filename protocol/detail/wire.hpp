// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

/// The fields of Weir's binary forms: little-endian integers, and bytes behind an `int32` size, -1 for null.
namespace weir::detail::wire {

template <class Integer>
void put(std::string& out, Integer value) {
  const auto bytes = std::bit_cast<std::array<char, sizeof value>>(value);
  out.append(bytes.data(), bytes.size());
}

inline std::int32_t size_of(std::optional<std::string_view> bytes) {
  return bytes ? static_cast<std::int32_t>(bytes->size()) : -1;
}

inline void put_sized(std::string& out, std::optional<std::string_view> bytes) {
  put(out, size_of(bytes));
  out += bytes.value_or("");
}

/// Returns false if `rest` is too short.
template <class Integer>
bool get(std::string_view& rest, Integer& value) {
  if (rest.size() < sizeof value)
    return false;
  rest.copy(reinterpret_cast<char*>(&value), sizeof value);
  rest.remove_prefix(sizeof value);
  return true;
}

inline bool get_sized(std::string_view& rest, std::optional<std::string_view>& bytes) {
  std::int32_t size = 0;
  if (!get(rest, size) || size < -1 || size > std::ssize(rest))
    return false;
  bytes.reset();
  if (size >= 0)
    rest.remove_prefix(bytes.emplace(rest.substr(0, static_cast<std::size_t>(size))).size());
  return true;
}

/// Seven bits a byte, the lowest first. The eighth says that more follow.
inline void put_varint(std::string& out, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U)
    out += static_cast<char>(value | 0x80U);
  out += static_cast<char>(value);
}

inline bool get_varint(std::string_view& rest, std::uint64_t& value) {
  value = 0;
  std::uint8_t byte = 0x80;
  for (unsigned shift = 0; shift < 64 && byte >= 0x80 && get(rest, byte); shift += 7)
    value |= std::uint64_t{byte & 0x7fU} << shift;
  return byte < 0x80;
}

} // namespace weir::detail::wire
