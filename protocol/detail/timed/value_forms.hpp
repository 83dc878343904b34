// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/state_bytes.hpp>

/// The bytes of the keys and values that a region with time keeps or moves. No form needs a schema registry.
namespace weir::detail {

template <class T>
concept has_plain_codec = has_codec<T> && has_encoder<T> && !has_hooks<codec<T>>;

template <class T>
concept is_protobuf_message = requires(T& message, std::string& bytes) {
  message.SerializeToString(&bytes);
  message.ParseFromString(bytes);
};

/// Equal keys of these types have equal bytes in Kafka, so those need no encoding.
template <class T>
concept has_canonical_bytes =
    std::is_same_v<T, std::string> || std::is_same_v<T, blob> || (std::is_arithmetic_v<T> && !codec_name<T>().empty());

/// Sets `out` to the form of a key, or of a value in a rekey topic: that of its codec, or else that of state.
template <class T>
expected<void> encode_internal(const T& value, std::string& out) {
  out.clear();
  if constexpr (has_plain_codec<T>)
    return encode_part(value, out, {});
  else if constexpr (is_protobuf_message<T>)
    return value.SerializeToString(&out) ? expected<void>{} : fail(errc::malformed_record, "Protobuf cannot write it");
  else
    return to_bytes(value).map([&out](std::string bytes) { out = std::move(bytes); });
}

template <class T>
expected<void> decode_internal(std::string_view bytes, T& out) {
  if constexpr (has_plain_codec<T>)
    return decode_by<codec<T>>(bytes, out, {});
  else if constexpr (is_protobuf_message<T>)
    return out.ParseFromString(std::string{bytes}) ? expected<void>{}
                                                   : fail(errc::malformed_record, "Protobuf cannot read it");
  else
    return from_bytes<T>(bytes).map([&out](T value) { out = std::move(value); });
}

/// Lets a type that has only a codec be state.
template <class T>
struct by_codec {
  T value{};
};

template <class Inspector, class T>
bool inspect(Inspector& f, by_codec<T>& x) {
  const auto require = [](const expected<void>& outcome) {
    if (!outcome)
      throw bad_bytes{outcome.error().message};
  };
  return f.apply(
      [&] {
        std::string bytes;
        require(encode_internal(x.value, bytes));
        return bytes;
      },
      [&](const std::string& bytes) { require(decode_internal(bytes, x.value)); });
}

// NOLINTBEGIN(misc-no-recursion,bugprone-branch-clone): it recurses only into other types, in a fixed order of tests.
/// Whether a type can be a state as it is.
template <class T>
constexpr bool has_state_form() {
  if constexpr (std::is_arithmetic_v<T> || std::is_enum_v<T> || is_instance<T, std::chrono::duration> ||
                is_instance<T, std::chrono::time_point>)
    return true;
  else if constexpr (is_instance<T, std::variant> || is_instance<T, std::pair> || is_instance<T, std::tuple>)
    return []<template <class...> class Template, class... Parts>(const Template<Parts...>*) {
      return (has_state_form<std::remove_const_t<Parts>>() && ...);
    }(static_cast<const T*>(nullptr));
  else if constexpr (requires(state_inspector<true>& f, T& value) { inspect(f, value); })
    return true;
  else if constexpr (requires {
                       requires !std::is_same_v<typename T::value_type, T>;
                       requires std::ranges::sized_range<T> || is_instance<T, std::optional>;
                     })
    return has_state_form<typename T::value_type>();
  else
    return false;
}
// NOLINTEND(misc-no-recursion,bugprone-branch-clone)

template <class T>
concept needs_codec_for_state = (has_plain_codec<T> || is_protobuf_message<T>) && !has_state_form<T>();

/// The type in which tables and joins keep a value.
template <class T>
using kept = std::conditional_t<needs_codec_for_state<T>, by_codec<T>, T>;

template <class T>
const T& value_of(const kept<T>& held) {
  if constexpr (needs_codec_for_state<T>)
    return held.value;
  else
    return held; // NOLINT(bugprone-return-const-ref-from-parameter): it is a view of its argument.
}

/// Reads a state, or a value as a table keeps it.
template <class T>
expected<T> read_kept(std::string_view bytes) {
  if constexpr (needs_codec_for_state<T>)
    return from_bytes<by_codec<T>>(bytes).map([](by_codec<T> held) { return std::move(held.value); });
  else
    return from_bytes<T>(bytes);
}

} // namespace weir::detail
