// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

namespace weir::bench {

struct run {
  std::vector<double> figures; ///< Every word of the output that is a number.
  double cpu_seconds = 0;
  double peak_mib = 0;
};

/// Runs a program that has an absolute path, or else lies beside this one.
run execute(std::vector<std::string> words);

} // namespace weir::bench
