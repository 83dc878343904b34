// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <cstdlib>
#include <iostream>
#include <string_view>

namespace weir::fuzz {

inline std::string_view text_of(const std::uint8_t* data, std::size_t size) {
  return {reinterpret_cast<const char*>(data), size};
}

/// Makes the fuzzer keep the input unless the invariant holds.
inline void require(bool holds, std::string_view invariant, std::string_view evidence = {}) {
  if (holds)
    return;
  std::cerr << "Not true: " << invariant << '\n' << evidence << '\n';
  std::abort();
}

} // namespace weir::fuzz
