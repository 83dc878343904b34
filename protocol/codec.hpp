// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/record.hpp>

#include <algorithm>
#include <array>
#include <bit>
#include <concepts>
#include <cstring>
#include <functional>
#include <memory>
#include <span>
#include <string_view>

namespace weir {

/// The default limit on the bytes of one key or value, in the codecs for JSON, Protobuf and `inspect`.
inline constexpr std::size_t max_codec_bytes = std::size_t{64} << 20U;
/// The default limit on nesting, in the codecs for JSON and Protobuf.
inline constexpr std::size_t max_codec_depth = 100;

namespace detail {

struct codec_setup;

/// What a codec keeps from one record of a batch to the next, so that it takes no lock for each.
struct codec_memo {
  const void* owner = nullptr; ///< Tells apart the codecs that a choice can lead to.
  std::shared_ptr<const void> value{};
};

} // namespace detail

/// The record that a key or value belongs to. For an outgoing one that names no topic, `topic` is empty.
struct codec_context {
  std::string_view topic;               ///< The record's topic.
  std::span<const header> headers;      ///< The record's headers.
  bool is_key = false;                  ///< Whether the bytes are the record's key, and not its value.
  bool may_block = false;               ///< Whether the call is on a pool's worker, which is a thread and no actor.
  bool is_derived = false;              ///< Whether the bytes come from a stage, and not straight from Kafka.
  detail::codec_setup* setup = nullptr; ///< For Weir's own codecs: the client's properties, or null.
  detail::codec_memo* memo = nullptr;   ///< For Weir's own codecs, or null.
};

/// Decodes and encodes keys or values of type `T`. Specialise it for your own type, with
/// `static expected<void> decode(std::string_view bytes, T& out)` and, to produce it,
/// `static expected<void> encode(const T& value, std::string& out)`, which gets an empty string.
/// Either may take a `const codec_context&` as a third argument.
///
/// `out` may hold an earlier record's data, so that its memory is used again. Fail with `errc::try_later` to get the
/// record again after a backoff (`errc::schema_mismatch` does the same), or with `errc::record_failed` to reject it;
/// any other error makes it malformed. An exception is retried, never dropped.
template <class T>
struct codec;

/// Takes the bytes as they are, valid UTF-8 or not.
template <>
struct codec<std::string> {
  /// Copies the bytes, and never fails.
  [[gnu::always_inline]] static expected<void> decode(std::string_view bytes, std::string& out) {
    if (bytes.size() > out.size()) {
      out.assign(bytes);
    } else { // These calls are inlined, and `assign` is not. That saves a fifth of the time for a small record.
      std::char_traits<char>::move(out.data(), bytes.data(), bytes.size());
      out.erase(bytes.size());
    }
    return {};
  }

  /// Copies the bytes, and never fails.
  static expected<void> encode(const std::string& value, std::string& out) {
    out = value;
    return {};
  }
};

/// Takes the bytes as they are.
template <>
struct codec<blob> {
  /// Copies the bytes, and never fails.
  static expected<void> decode(std::string_view bytes, blob& out) {
    const auto view = std::as_bytes(std::span{bytes});
    out.assign(view.begin(), view.end());
    return {};
  }

  /// Copies the bytes, and never fails.
  static expected<void> encode(const blob& value, std::string& out) {
    out.append(reinterpret_cast<const char*>(value.data()), value.size());
    return {};
  }
};

/// Big-endian numbers of 4 or 8 bytes, as Kafka's Java serialisers write them.
template <class T>
  requires(std::is_arithmetic_v<T> && (sizeof(T) == 4 || sizeof(T) == 8))
struct codec<T> {
  /// Fails with `errc::malformed_record` unless there are exactly `sizeof(T)` bytes.
  static expected<void> decode(std::string_view bytes, T& out) {
    if (bytes.size() != sizeof(T))
      return fail(errc::malformed_record,
                  "has " + std::to_string(bytes.size()) + " bytes, but its type needs " + std::to_string(sizeof(T)));
    bits given = 0;
    std::memcpy(&given, bytes.data(), sizeof given); // NOLINT(bugprone-suspicious-stringview-data-usage): see above.
    out = std::bit_cast<T>(reversed(given));
    return {};
  }

  /// Writes `sizeof(T)` bytes, and never fails.
  static expected<void> encode(T value, std::string& out) {
    const auto bytes = std::bit_cast<std::array<char, sizeof(T)>>(reversed(std::bit_cast<bits>(value)));
    out.append(bytes.data(), bytes.size());
    return {};
  }

private:
  using bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

  static std::uint32_t reversed(std::uint32_t given) { return __builtin_bswap32(given); }
  static std::uint64_t reversed(std::uint64_t given) { return __builtin_bswap64(given); }
};

/// A codec as a value, with the contract of `codec<T>::decode`. Several receivers may call it at once.
template <class T>
class decoder : public std::function<expected<void>(std::string_view bytes, T& out, const codec_context& context)> {
  using plain = std::function<expected<void>(std::string_view, T&)>;

public:
  decoder() = default;
  /// Makes an empty decoder, which overrides nothing.
  decoder(std::nullptr_t /*none*/) {}

  /// Wraps a function that takes the bytes and a `T&`, and returns an `expected<void>`.
  template <class Function>
    requires(!std::is_same_v<Function, decoder> &&
             std::is_invocable_r_v<expected<void>, Function&, std::string_view, T&>)
  decoder(Function given) {
    static_assert(
        !requires(std::string_view bytes) { given(bytes, {std::declval<T>()}); },
        "a decoder must take its result by reference, as T&");
    if (plain inner{std::move(given)})
      decoder::function::operator=([inner = std::move(inner)](std::string_view bytes, T & out, const codec_context&) {
        return inner(bytes, out);
      });
  }

  /// Wraps a function that takes a `const codec_context&` too.
  template <class Function>
    requires(!std::is_invocable_v<Function&, std::string_view, T&> &&
             std::is_invocable_r_v<expected<void>, Function&, std::string_view, T&, const codec_context&>)
  decoder(Function given) : decoder::function{std::move(given)} {
    static_assert(
        !requires(std::string_view bytes, const codec_context& context) { given(bytes, {std::declval<T>()}, context); },
        "a decoder must take its result by reference, as T&");
  }

  /// Calls the function.
  expected<void> operator()(std::string_view bytes, T& out, const codec_context& context = {}) const {
    return decoder::function::operator()(bytes, out, context);
  }
};

/// Overrides the codecs that follow from the types. An empty member overrides nothing.
template <class Key, class Value>
struct codecs {
  decoder<Key> key{};     ///< Decodes keys in place of `codec<Key>`.
  decoder<Value> value{}; ///< Decodes values in place of `codec<Value>`.
};

namespace detail {

template <class T>
concept has_codec = requires(std::string_view bytes, T& out) {
  codec<T>::decode(bytes, out);
} || requires(std::string_view bytes, T& out, const codec_context& context) { codec<T>::decode(bytes, out, context); };

template <class T>
concept has_encoder =
    requires(const T& value, std::string& out) { codec<T>::encode(value, out); } ||
    requires(const T& value, std::string& out, const codec_context& context) { codec<T>::encode(value, out, context); };

template <class Codec, class T>
expected<void> decode_by(std::string_view bytes, T& out, [[maybe_unused]] const codec_context& context) {
  // Braces keep a template from deducing its parameter, so only a copy or a const reference accepts this argument.
  static_assert(
      !requires { Codec::decode(bytes, {std::move(out)}); } &&
          !requires { Codec::decode(bytes, {std::move(out)}, context); },
      "a codec's decode must take its result by reference, as T&");
  if constexpr (requires { Codec::decode(bytes, out, context); })
    return Codec::decode(bytes, out, context);
  else
    return Codec::decode(bytes, out);
}

template <class Codec, class T>
expected<void> encode_by(const T& value, std::string& out, [[maybe_unused]] const codec_context& context) {
  static_assert(
      !requires { Codec::encode(value, {std::move(out)}); } &&
          !requires { Codec::encode(value, {std::move(out)}, context); },
      "a codec's encode must take its result by reference, as std::string&");
  if constexpr (requires { Codec::encode(value, out, context); })
    return Codec::encode(value, out, context);
  else
    return Codec::encode(value, out);
}

/// Encodes a key or value by the codec of its type.
template <class T>
expected<void> encode_part([[maybe_unused]] const T& value, [[maybe_unused]] std::string& out,
                           [[maybe_unused]] const codec_context& context) {
  static_assert(has_encoder<T>, "give weir::codec an encode for the type of the key or value, or derive it from "
                                "weir::inspect_codec");
  if constexpr (has_encoder<T>)
    return encode_by<codec<T>>(value, out, context);
  else
    return {};
}

template <class Key, class Value>
expected<record<Key, Value>> decode_message(const record<std::string, std::string>& message) {
  record<Key, Value> typed{
      {}, {}, message.topic, message.partition, message.offset, message.timestamp, message.headers};
  const auto decode = [&]<class T>(const std::optional<std::string>& bytes, std::optional<T>& out, bool is_key) {
    return bytes ? decode_by<codec<T>>(*bytes, out.emplace(), {message.topic, message.headers, is_key})
                 : expected<void>{};
  };
  return decode(message.key, typed.key, true)
      .and_then([&] { return decode(message.value, typed.value, false); })
      .map([&] { return std::move(typed); });
}

/// The two optional functions of a codec that needs more than a record's bytes.
template <class Codec>
concept has_hooks = requires(std::string_view bytes, const codec_context& context) {
  Codec::check_setup(context);
  Codec::look_ahead(bytes, context);
};

/// Gives the bytes in front of a payload that name its schema. The codec must have decoded it with this context.
template <class Codec>
std::string_view frame_by([[maybe_unused]] std::string_view bytes, [[maybe_unused]] const codec_context& context) {
  if constexpr (requires { Codec::frame_of(bytes, context); })
    return Codec::frame_of(bytes, context);
  else
    return {};
}

/// What a client does with the keys or values of a type.
enum class codec_use : std::uint8_t {
  reads,   ///< It reads them from Kafka.
  derives, ///< They only pass between stages.
  writes,  ///< A region writes them to Kafka.
};

/// Those functions, apart from the codec's type.
struct codec_hook {
  codec_use use;
  bool is_key;
  /// Runs at the start, and refuses a type or properties that cannot work. The context may lack a `setup`.
  expected<void> (*check_setup)(const codec_context& context);
  /// Runs in the poller, and never blocks. `errc::try_later` and `errc::schema_mismatch` hold the partition back at
  /// this record. An empty message stands for an ordinary short wait, which is not reported.
  expected<void> (*look_ahead)(std::string_view bytes, const codec_context& context);
  std::string topic{}; ///< Unless it is empty, the only topic that has this codec.
};

using codec_hooks = std::vector<codec_hook>;

/// Adds the hooks of the codecs of `Key` and `Value`, apart from those that `overrides` replaces.
template <class Key, class Value>
void add_hooks([[maybe_unused]] codec_hooks& hooks, [[maybe_unused]] codec_use use,
               [[maybe_unused]] const codecs<Key, Value>* overrides = nullptr) {
  if constexpr (has_hooks<codec<Key>>)
    if (!overrides || !overrides->key)
      hooks.push_back({use, true, &codec<Key>::check_setup, &codec<Key>::look_ahead});
  if constexpr (has_hooks<codec<Value>>)
    if (!overrides || !overrides->value)
      hooks.push_back({use, false, &codec<Value>::check_setup, &codec<Value>::look_ahead});
}

/// Whether a codec's error leaves its record to come again.
inline bool is_deferral(errc code) {
  return code == errc::try_later || code == errc::schema_mismatch;
}

inline expected<void> check_codec_size(std::size_t bytes, std::size_t max) {
  if (bytes <= max)
    return {};
  return fail(errc::malformed_record,
              "it has " + std::to_string(bytes) + " bytes, but its codec takes " + std::to_string(max));
}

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
