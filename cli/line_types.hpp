// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_line.hpp"
#include "registry_writing.hpp"

namespace weir::cli {

/// How the keys, or the values, are written in the lines that `weir produce` reads.
struct part_type {
  std::string part;           ///< `key` or `value`.
  std::string name;           ///< One of `field_types`.
  std::string property;       ///< The property that names it, if no flag does.
  json_encoder encode_json{}; ///< Set for the type `registry`.
};

/// The types of the keys and values in the input of `weir produce`.
struct line_types {
  part_type key;
  part_type value;
};

/// Takes each type from its flag, or else from the properties' serializer, or else from their deserializer. `written`
/// is the configuration of the command's producer. It blocks while it asks a schema registry.
expected<line_types> choose_line_types(const produce_command& command, const configuration& written);

} // namespace weir::cli
