// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::detail::loading {

/// Appends a code point that is no surrogate.
inline void append_utf8(std::string& out, char32_t point) {
  const auto put = [&](char32_t bits) { out += static_cast<char>(bits); };
  if (point < 0x80) {
    put(point);
    return;
  }
  unsigned rest = 1U + static_cast<unsigned>(point >= 0x800) + static_cast<unsigned>(point >= 0x10000);
  put((0xff80U >> rest) | (point >> (6 * rest)));
  while (rest-- > 0)
    put(0x80U | ((point >> (6 * rest)) & 0x3fU));
}

} // namespace weir::detail::loading
