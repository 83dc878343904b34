// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <nlohmann/json.hpp>

#include <chrono>

namespace weir::cli {

/// A consumer's reply to the command STATUS, and when it came.
struct top_sample {
  nlohmann::json status;
  std::chrono::steady_clock::time_point time;
};

/// Gives at most `height` lines of printable text. Rates are those between the two samples.
std::vector<std::string> render_top(const top_sample& earlier, const top_sample& now, std::size_t width,
                                    std::size_t height);

} // namespace weir::cli
