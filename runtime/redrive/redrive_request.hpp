// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/redrive/letter_choice.hpp>

namespace weir::detail {

/// What a run of `weir redrive` is asked to do.
struct redrive_request {
  letter_choice choice{};
  bool from_beginning = false;
  /// Where the group is in doubt, the letters before this time are passed over for good. Elsewhere they wait.
  std::optional<timestamp> sent_before{};
  std::set<std::string> skipped{}; ///< Each is a `letter_address`.
  bool skips_foreign = false;
};

} // namespace weir::detail
