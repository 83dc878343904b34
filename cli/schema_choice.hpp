// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::cli {

/// How `weir produce` finds the schema of its keys, or of its values. Each member may be empty.
struct schema_choice {
  std::string subject;
  std::string file;
  std::string message; ///< The full name of a Protobuf message.

  [[nodiscard]] bool is_given() const { return !subject.empty() || !file.empty() || !message.empty(); }
};

} // namespace weir::cli
