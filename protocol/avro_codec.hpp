// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/avro_type.hpp>

namespace weir {

/// A codec for Avro records behind a schema registry. To use it, link `weir::registry`, and give the client the
/// property `schema.registry.url`.
///
///     template <>
///     struct weir::codec<order> : weir::avro_codec<order> {
///       static constexpr auto schema = R"({"type": "record", "name": "Order", "fields": [...]})";
///     };
///
/// `Source::schema` is the type's own schema, as a text or as a static function that returns one. A consumer does not
/// start unless the members that the type's `inspect` visits fit that schema. It reads each record from the schema
/// that it was written with, by Avro's rules of resolution.
///
/// Only a producer knows the schema's id, so the bytes of `encode` are not yet those that Kafka gets.
template <class T, class Source = codec<T>>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): no object is made, and `Source` need not derive from it.
struct avro_codec : detail::registry::basic_codec<T, detail::registry::avro_type_of<T, Source>> {};

/// A key or value whose whole Avro schema is a primitive type, as Java's `KafkaAvroSerializer` writes a `String` key.
/// `T` is `std::string`, `blob`, `bool`, `std::int32_t`, `std::int64_t`, `float` or `double`.
template <class T>
struct as_avro {
  T value{}; ///< The value itself.

  /// Compares the values.
  friend bool operator==(const as_avro&, const as_avro&) = default;
};

/// The codec of `as_avro`.
template <class T>
struct codec<as_avro<T>> : avro_codec<T, detail::registry::primitive_schema<T>> {
  /// Reads a record of that schema, or of one that Avro promotes to it.
  static expected<void> decode(std::string_view bytes, as_avro<T>& out, const codec_context& context) {
    return avro_codec<T, detail::registry::primitive_schema<T>>::decode(bytes, out.value, context);
  }

  /// Writes a record of that schema.
  static expected<void> encode(const as_avro<T>& given, std::string& out) {
    return avro_codec<T, detail::registry::primitive_schema<T>>::encode(given.value, out);
  }
};

} // namespace weir
