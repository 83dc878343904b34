// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/control/preparation.hpp>

namespace weir::detail {

expected<preparation> prepare(const command& wanted, const desired_state& present) {
  return std::visit([&present](const auto& one) { return prepare_one(one, present); }, wanted)
      .map_error([](error reason) { // The checks of names and lists are shared with the options.
        reason.code = reason.code == errc::invalid_option ? errc::invalid_command : reason.code;
        return reason;
      });
}

} // namespace weir::detail
