// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "flags.hpp"

namespace weir::cli {

/// Adds `--PART-subject`, `--PART-schema` and `--PART-message` to `weir produce`.
inline void add_schema_flags(CLI::App& app, const std::string& part, schema_choice& choice) {
  app.add_option("--" + part + "-subject", choice.subject,
                 "Read " + part +
                     "s as JSON, and write them with this subject's latest schema, or register the schema file here.")
      ->type_name("<a subject>");
  app.add_option("--" + part + "-schema", choice.file,
                 "Read " + part + "s as JSON, and register and write them with this .avsc, .proto or .json schema.")
      ->check(CLI::ExistingFile);
  app.add_option("--" + part + "-message", choice.message,
                 "The Protobuf message of " + part + "s; the schema's first if absent.")
      ->type_name("<a full name>");
}

} // namespace weir::cli
