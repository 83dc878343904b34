// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/record.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <functional>
#include <span>
#include <string_view>

namespace weir {

/// Decodes and encodes keys or values of type `T`. Specialise it for your own type, with
/// `static expected<void> decode(std::string_view bytes, T& out)` and, to produce it,
/// `static expected<void> encode(const T& value, std::string& out)`, which gets an empty string.
///
/// `out` may hold an earlier record's data, so that its memory is used again. Fail with `errc::try_later` to get the
/// record again after a backoff; any other error makes it malformed. An exception is retried, never dropped.
template <class T>
struct codec;

/// Takes the bytes as they are, valid UTF-8 or not.
template <>
struct codec<std::string> {
  static expected<void> decode(std::string_view bytes, std::string& out) {
    out.assign(bytes);
    return {};
  }

  static expected<void> encode(const std::string& value, std::string& out) {
    out = value;
    return {};
  }
};

template <>
struct codec<blob> {
  static expected<void> decode(std::string_view bytes, blob& out) {
    const auto view = std::as_bytes(std::span{bytes});
    out.assign(view.begin(), view.end());
    return {};
  }

  static expected<void> encode(const blob& value, std::string& out) {
    out.append(reinterpret_cast<const char*>(value.data()), value.size());
    return {};
  }
};

/// Big-endian numbers of 4 or 8 bytes, as Kafka's Java serialisers write them.
template <class T>
  requires(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8))
struct codec<T> {
  static expected<void> decode(std::string_view bytes, T& out) {
    if (bytes.size() != sizeof(T))
      return fail(errc::malformed_record,
                  "has " + std::to_string(bytes.size()) + " bytes, but its type needs " + std::to_string(sizeof(T)));
    std::array<char, sizeof(T)> reversed{};
    std::ranges::reverse_copy(bytes, reversed.begin());
    out = std::bit_cast<T>(reversed);
    return {};
  }

  static expected<void> encode(T value, std::string& out) {
    auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(value);
    std::ranges::reverse(bytes);
    out.append(bytes.data(), bytes.size());
    return {};
  }
};

/// A codec as a value, with the contract of `codec<T>::decode`. Several receivers may call it at once.
template <class T>
using decoder = std::function<expected<void>(std::string_view bytes, T& out)>;

/// Overrides the codecs that follow from the types. An empty member overrides nothing.
template <class Key, class Value>
struct codecs {
  decoder<Key> key{};
  decoder<Value> value{};
};

namespace detail {

template <class T>
concept has_codec = requires(std::string_view bytes, T& out) {
  { codec<T>::decode(bytes, out) } -> std::same_as<expected<void>>;
};

template <class T>
concept has_encoder = requires(const T& value, std::string& out) {
  { codec<T>::encode(value, out) } -> std::same_as<expected<void>>;
};

/// The name of a built-in codec, without its sign, which Java's serialisers do not have. Empty for any other.
template <class T>
constexpr std::string_view codec_name() {
  if constexpr (std::is_floating_point_v<T>)
    return sizeof(T) == 4 ? "float32" : "float64";
  else if constexpr (std::is_integral_v<T>)
    return sizeof(T) == 4 ? "int32" : "int64";
  else
    return std::is_same_v<T, std::string> ? "string" : "";
}

} // namespace detail

} // namespace weir
