// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/protobuf_schema.hpp>
#include <weir/protocol/protobuf_codec.hpp>

namespace weir {

namespace detail::registry {

template <class T>
class protobuf_type final : public record_type {
public:
  using record_type::record_type;

  static expected<std::unique_ptr<record_type>> make() {
    std::map<std::string, std::shared_ptr<const schema>> seen;
    const auto own = schema_of(*T::descriptor()->file(), seen);
    const std::string name{T::descriptor()->full_name()};
    return find(own, name).map([&](const message_path& path) -> std::unique_ptr<record_type> {
      return std::make_unique<protobuf_type>(own, name, path);
    });
  }

  /// Protobuf would read nearly any message as any other, so the name is all that shows a record of another type.
  [[nodiscard]] expected<payload_reader> plan_reading(const schema& writer, const message_path& path) const override {
    return parse_proto(writer.text)
        .and_then([&](const proto_file& file) { return message_at(file, path); })
        .and_then([this](const std::string& written) -> expected<payload_reader> {
          if (written != name())
            return fail(errc::schema_mismatch, "the record is a " + printable(written) + ", and no " + name());
          return [](std::string_view payload, void* out) {
            return protobuf_codec<T>::decode(payload, *static_cast<T*>(out));
          };
        });
  }

  [[nodiscard]] expected<conversion> plan_writing(const schema& target) const override {
    return find(target, name()).map([](const message_path& path) { return conversion{path}; });
  }

private:
  static expected<message_path> find(const schema& within, const std::string& name) {
    return parse_proto(within.text).and_then([&](const proto_file& file) { return path_of(file, name); });
  }

  expected<void> append_payload(const void* value, std::string& out) const override {
    std::string payload;
    return protobuf_codec<T>::encode(*static_cast<const T*>(value), payload).map([&] { out += payload; });
  }
};

} // namespace detail::registry

/// A codec for a generated Protobuf message behind a schema registry. To use it, link `weir::registry` and
/// `weir::protobuf`. A producer registers the message's file, and each file that it imports under that file's path.
/// A record of a message with another full name holds its partition back.
template <std::derived_from<google::protobuf::Message> T>
struct protobuf_schema_codec : detail::registry::basic_codec<T, detail::registry::protobuf_type<T>> {};

} // namespace weir
