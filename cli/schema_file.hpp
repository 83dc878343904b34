// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/registry_type.hpp>

namespace weir::cli {

/// Reads a schema whose format follows from the file's name. The imports of a .proto file are read from its folder.
expected<detail::registry::schema> read_schema_file(const std::string& path);

/// Finds a Protobuf schema's message by its full name, or else takes the first. Other formats have an empty path.
expected<detail::registry::message_path> choose_message(const detail::registry::schema& source,
                                                        const std::string& name);

} // namespace weir::cli
