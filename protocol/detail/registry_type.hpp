// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/local_frame.hpp>

/// What the codecs for a schema registry share. `weir::registry` has the definitions, in runtime/registry/.
namespace weir::detail::registry {

enum class schema_format : std::uint8_t { avro, protobuf, json };

struct schema;

/// Another schema that a schema uses. The name is an Avro full name, an import's path, or a `$ref`.
struct reference {
  std::string name;
  std::shared_ptr<const schema> target;
};

struct schema {
  schema_format format = schema_format::avro;
  std::string text{};
  std::vector<reference> references{};
};

/// Gives all that a schema uses, each once, and each after those that it uses itself.
std::vector<reference> flatten_references(const schema& root);

/// Leads to a Protobuf message: its index in the file, and then in each message around it. Empty in other formats.
using message_path = std::vector<std::int32_t>;

/// How a type is written in a schema other than its own.
struct conversion {
  message_path path{};
  /// Appends the other schema's payload for one of the type's own. Empty if they are the same.
  std::function<expected<void>(std::string_view payload, std::string& out)> convert{};
};

/// Reads the payloads of one writer's schema. `out` points to an object of the type that has made the function.
using payload_reader = std::function<expected<void>(std::string_view payload, void* out)>;

class known_schema;

/// A C++ type as a registry sees it. It is never destroyed, and threads share it.
class record_type : public local_schema {
public:
  /// `name` is the record's, for the subject strategies. A type whose schema has no text needs one in the registry.
  record_type(schema own, std::string name, message_path path = {});

  /// Refuses properties that are wrong, or lack the registry's URL.
  static expected<void> check_setup(const codec_context& context);
  [[nodiscard]] expected<void> look_ahead(std::string_view bytes, const codec_context& context) const;
  [[nodiscard]] expected<void> decode(std::string_view bytes, void* out, const codec_context& context) const;
  [[nodiscard]] std::string_view frame_of(std::string_view bytes, const codec_context& context) const;

  /// Writes a local frame, and the payload.
  [[nodiscard]] expected<void> encode(const void* value, std::string& out) const;
  expected<void> complete(std::string_view payload, const codec_context& context, std::string& out,
                          std::string& id_header) const override;

  [[nodiscard]] virtual bool reads(schema_format format) const;
  /// Fails with `errc::malformed_record` if the path leads nowhere. Any other error is a mismatch of the schemas.
  [[nodiscard]] virtual expected<payload_reader> plan_reading(const schema& writer, const message_path& path) const = 0;
  /// `target` has this type's format.
  [[nodiscard]] virtual expected<conversion> plan_writing(const schema& target) const = 0;

  [[nodiscard]] const std::shared_ptr<const known_schema>& own() const { return own_; }
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const message_path& path() const { return path_; }
  [[nodiscard]] const std::string& local_frame() const { return local_frame_; }

private:
  friend const record_type* publish_type(std::unique_ptr<record_type> made);

  virtual expected<void> append_payload(const void* value, std::string& out) const = 0;

  std::shared_ptr<const known_schema> own_;
  std::string name_;
  message_path path_;
  std::string local_frame_;
};

/// Gives the `title` of a JSON Schema, or an empty text. Fails unless the text is JSON or empty.
expected<std::string> json_schema_title(const std::string& text);

/// Makes a type known to the process under its local frame, for good.
const record_type* publish_type(std::unique_ptr<record_type> made);

/// The functions of a codec. `Make::make()` gives the `record_type` of `T`, and is called once.
template <class T, class Make>
struct basic_codec {
  static expected<void> decode(std::string_view bytes, T& out, const codec_context& context) {
    const auto& made = type();
    return made ? (*made)->decode(bytes, &out, context) : fail(errc::schema_mismatch, made.error().message);
  }

  static expected<void> encode(const T& value, std::string& out) {
    const auto& made = type();
    return made ? (*made)->encode(&value, out) : fail(made.error());
  }

  static expected<void> check_setup(const codec_context& context) {
    return type() ? record_type::check_setup(context) : fail(type().error());
  }

  static expected<void> look_ahead(std::string_view bytes, const codec_context& context) {
    const auto& made = type();
    return made ? (*made)->look_ahead(bytes, context) : fail(made.error());
  }

  static std::string_view frame_of(std::string_view bytes, const codec_context& context) {
    return type() ? (*type())->frame_of(bytes, context) : "";
  }

private:
  static const expected<const record_type*>& type() {
    static const auto& made = *new expected<const record_type*>{Make::make().map(publish_type)};
    return made;
  }
};

/// Gives the text of `Source::schema`, which is a constant or a function. It is empty if there is none.
template <class Source>
std::string schema_text() {
  if constexpr (requires { Source::schema(); })
    return std::string{Source::schema()};
  else if constexpr (requires { Source::schema; })
    return std::string{Source::schema};
  else
    return {};
}

} // namespace weir::detail::registry
