// SPDX-License-Identifier: Apache-2.0
// Kafka's primitive types. They share no code with Weir's, so that a mistake in one cannot hide the same in the other.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

namespace weir::test::scripted {

/// Reads a request, and throws if it ends too soon.
struct wire_reader {
  std::string_view rest;
  bool is_flexible = false;

  std::string_view bytes(std::size_t count) {
    if (count > rest.size())
      throw std::runtime_error{"a request ends too soon"};
    const auto taken = rest.substr(0, count);
    rest.remove_prefix(count);
    return taken;
  }

  template <class T>
  T number() {
    std::uint64_t value = 0;
    for (const char next : bytes(sizeof(T)))
      value = value << 8U | static_cast<unsigned char>(next);
    return static_cast<T>(value);
  }

  std::uint32_t varint() {
    std::uint32_t value = 0;
    for (unsigned shift = 0; shift < 35; shift += 7) {
      const std::uint32_t next = number<std::uint8_t>();
      value |= (next & 0x7fU) << shift;
      if (next < 0x80)
        return value;
    }
    throw std::runtime_error{"a request has a varint of more than five bytes"};
  }

  /// The length of an array, or -1 for null.
  std::int32_t count() { return is_flexible ? static_cast<std::int32_t>(varint()) - 1 : number<std::int32_t>(); }

  /// Reads null as an empty string.
  std::string text() {
    const std::int32_t size = is_flexible ? count() : number<std::int16_t>();
    return size < 0 ? std::string{} : std::string{bytes(static_cast<std::size_t>(size))};
  }

  void tags() {
    for (auto left = is_flexible ? varint() : 0; left > 0; --left) {
      varint();
      bytes(varint());
    }
  }
};

/// Writes a response.
struct wire_writer {
  bool is_flexible = false;
  bool adds_unknown_tags = false;
  std::string out{};

  void int8(std::int8_t value) { number(value, 1); }
  void int16(std::int16_t value) { number(value, 2); }
  void int32(std::int32_t value) { number(value, 4); }
  void int64(std::int64_t value) { number(value, 8); }

  void varint(std::size_t value) {
    for (; value >= 0x80; value >>= 7U)
      out += static_cast<char>(value | 0x80U);
    out += static_cast<char>(value);
  }

  void count(std::size_t size) { is_flexible ? varint(size + 1) : int32(static_cast<std::int32_t>(size)); }
  void null_array() { is_flexible ? varint(0) : int32(-1); }
  void null_text() { is_flexible ? varint(0) : int16(-1); }

  void text(std::string_view value) {
    is_flexible ? count(value.size()) : int16(static_cast<std::int16_t>(value.size()));
    out += value;
  }

  void tags() {
    if (!is_flexible)
      return;
    varint(adds_unknown_tags ? 2 : 0);
    if (!adds_unknown_tags)
      return;
    varint(90);
    varint(0);
    varint(1000); // This tag and its size take two bytes each.
    varint(130);
    out.append(130, '\xff');
  }

private:
  void number(std::int64_t value, unsigned size) {
    while (size-- > 0)
      out += static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * size));
  }
};

} // namespace weir::test::scripted
