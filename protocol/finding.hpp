// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>

namespace weir {

enum class finding_kind : std::uint8_t { fine, warning, problem };

struct finding {
  finding_kind kind = finding_kind::fine;
  std::string text;
};

} // namespace weir
