// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <vector>

namespace weir::cli {

/// Turns `seek topic=orders partition=0 offset=5` into a command's JSON document. One that is JSON already stays as it
/// is.
expected<std::string> words_to_json(const std::vector<std::string>& words);

} // namespace weir::cli
