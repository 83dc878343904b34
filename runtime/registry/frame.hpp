// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/registry_type.hpp>

/// The bytes by which a record names its schema, in front of its payload or in a header.
namespace weir::detail::registry {

/// A schema's number or its GUID.
class schema_id {
public:
  static schema_id of_number(std::int32_t number);
  /// Takes the usual 36 characters.
  static std::optional<schema_id> of_guid(std::string_view text);

  /// Takes `00` and a number, or `01` and a GUID, off the front of `bytes`.
  static expected<schema_id> take(std::string_view& bytes);

  [[nodiscard]] bool is_guid() const { return bytes_.front() == 1; }
  [[nodiscard]] const std::string& bytes() const { return bytes_; }
  /// The number, or the GUID in lower case.
  [[nodiscard]] std::string text() const;

private:
  explicit schema_id(std::string bytes) : bytes_{std::move(bytes)} {}

  std::string bytes_;
};

/// Takes a Protobuf message's path off the front of `bytes`.
expected<message_path> take_path(std::string_view& bytes);

/// Appends nothing for an empty path.
void append_path(std::string& out, const message_path& path);

/// Gives the value of the record's last header with a schema's id, if it has one.
std::optional<std::string_view> find_id_header(const codec_context& context);

} // namespace weir::detail::registry
