// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/health.hpp>

#include <array>

namespace weir {

std::string_view to_string(health_state state) {
  static constexpr std::array names{"idle",  "working", "held back", "starting", "waiting for brokers",
                                    "ended", "stuck"};
  return names.at(static_cast<std::size_t>(state));
}

} // namespace weir
