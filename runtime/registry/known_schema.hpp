// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/registry/frame.hpp>

#include <map>
#include <mutex>

namespace weir::detail::registry {

/// `Avro`, `Protobuf` or `JSON Schema`.
std::string_view to_string(schema_format format);

/// What a registry says about a schema, beside its content.
struct registration {
  std::optional<schema_id> number{};
  std::optional<schema_id> guid{};
  bool has_rules = false; ///< A data contract's rules apply to its records, and may encrypt their fields.
  std::size_t bytes = 0;  ///< Of its text, and those of its references.
};

/// A schema with the plans that types have made from it. Threads may share it.
class known_schema {
public:
  explicit known_schema(schema content, registration about = {})
      : content_{std::move(content)}, about_{std::move(about)} {}

  [[nodiscard]] const schema& content() const { return content_; }
  [[nodiscard]] const registration& about() const { return about_; }

  /// These two plan once for each type, and remember a failure too. A mismatch is an `errc::schema_mismatch`.
  [[nodiscard]] expected<payload_reader> reader_for(const record_type& type, const message_path& path) const;
  [[nodiscard]] expected<conversion> conversion_for(const record_type& type) const;

private:
  schema content_;
  registration about_;
  mutable std::mutex mutex_;
  mutable std::map<std::pair<const record_type*, message_path>, expected<payload_reader>> readers_;
  mutable std::map<const record_type*, expected<conversion>> conversions_;
};

using shared_schema = std::shared_ptr<const known_schema>;

} // namespace weir::detail::registry
