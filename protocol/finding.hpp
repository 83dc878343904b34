// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>

namespace weir {

/// How serious a `finding` is.
enum class finding_kind : std::uint8_t {
  fine,    ///< The thing that was examined works.
  warning, ///< It works, but deserves a look.
  problem, ///< It would keep a consumer from working.
};

/// One result of `checkup::examine`.
struct finding {
  finding_kind kind = finding_kind::fine; ///< How serious it is.
  std::string text;                       ///< What was found, in words for people.
};

} // namespace weir
