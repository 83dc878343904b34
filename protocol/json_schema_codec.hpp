// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/registry_type.hpp>
#include <weir/protocol/json_codec.hpp>

namespace weir {

namespace detail::registry {

template <class T, class Source>
class json_type final : public record_type {
public:
  using record_type::record_type;

  static expected<std::unique_ptr<record_type>> make() {
    const auto text = schema_text<Source>();
    return json_schema_title(text).map([&](const std::string& title) -> std::unique_ptr<record_type> {
      return std::make_unique<json_type>(schema{schema_format::json, text}, title);
    });
  }

  [[nodiscard]] expected<payload_reader> plan_reading(const schema& /*writer*/,
                                                      const message_path& /*path*/) const override {
    return [](std::string_view payload, void* out) { return json_codec<T>::decode(payload, *static_cast<T*>(out)); };
  }

  [[nodiscard]] expected<conversion> plan_writing(const schema& /*target*/) const override { return conversion{}; }

private:
  expected<void> append_payload(const void* value, std::string& out) const override {
    std::string text;
    return json_codec<T>::encode(*static_cast<const T*>(value), text).map([&] { out += text; });
  }
};

} // namespace detail::registry

/// A codec for JSON behind a schema registry, as Confluent's `KafkaJsonSchemaSerializer` writes it. To use it, link
/// `weir::registry`. It converts as `json_codec` does, and checks no record against its schema.
///
/// `Source::schema` is the JSON Schema that a producer registers, as a text or as a static function that returns one.
/// A type needs none if it is only read, or is written with `use.latest.version` or `use.schema.id`.
template <class T, class Source = codec<T>>
// NOLINTNEXTLINE(bugprone-crtp-constructor-accessibility): no object is made, and `Source` need not derive from it.
struct json_schema_codec : detail::registry::basic_codec<T, detail::registry::json_type<T, Source>> {};

} // namespace weir
