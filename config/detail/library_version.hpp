// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <compare>
#include <string>

namespace weir::detail {

/// The version of the librdkafka that is loaded, which need not be the one that Weir was built against.
struct library_version {
  int major = 0;
  int minor = 0;
  int patch = 0;

  friend auto operator<=>(library_version, library_version) = default;

  friend std::string to_string(library_version version) {
    return std::to_string(version.major) + '.' + std::to_string(version.minor) + '.' + std::to_string(version.patch);
  }
};

} // namespace weir::detail
