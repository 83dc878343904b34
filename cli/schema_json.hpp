// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/registry_type.hpp>

namespace weir::cli {

/// Converts between the payloads of one schema, in any format, and JSON that is safe for a terminal. Both functions
/// append, and fail with `errc::malformed_record`.
struct schema_json {
  /// Returns whether `from_json` would give the same value back.
  std::function<expected<bool>(std::string_view payload, std::string& out)> to_json;
  std::function<expected<void>(std::string_view text, std::string& out)> from_json;
  std::string record_name;
};

expected<schema_json> make_schema_json(const detail::registry::schema& source,
                                       const detail::registry::message_path& path);

} // namespace weir::cli
