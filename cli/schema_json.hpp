// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/registry_type.hpp>

namespace weir::cli {

/// Why `weir produce` would not make the same record from its JSON.
enum class json_loss : std::uint8_t { none, avro, protobuf, no_form, other_message, null };

/// A record's JSON, which is safe for a terminal.
struct json_form {
  bool compares = true; ///< Whether to look for `json_loss::protobuf`, which takes a conversion back.
  std::string text{};
  json_loss loss = json_loss::none;
  bool is_first_message = true; ///< False for a Protobuf message other than its schema's first.
};

/// Converts between the payloads of one schema, in any format, and JSON. Both fail with `errc::malformed_record`.
struct schema_json {
  std::function<expected<void>(std::string_view payload, json_form& out)> to_json;
  /// Appends the payload.
  std::function<expected<void>(std::string_view text, std::string& out)> from_json;
  std::string record_name;
};

expected<schema_json> make_schema_json(const detail::registry::schema& source,
                                       const detail::registry::message_path& path);

/// Checks a JSON text, and appends it on one line, with only those escapes that JSON or a terminal needs. So a text has
/// one spelling, which the filters can find.
expected<void> append_plain_json(std::string_view text, std::string& out);

} // namespace weir::cli
