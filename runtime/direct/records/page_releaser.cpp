// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/page_releaser.hpp>

#include <sys/mman.h>

#include <bit>
#include <cstdint>

namespace weir::detail::direct {

void page_releaser::release_before(std::string_view rest) {
  const auto start = std::bit_cast<std::uintptr_t>(kept_.data());
  const auto first = (start + step - 1) / step * step;
  const auto end = std::bit_cast<std::uintptr_t>(rest.data()) / step * step;
  if (first >= end)
    return;
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): The owner of the buffer has given these bytes up.
  ::madvise(const_cast<char*>(&kept_[first - start]), end - first, MADV_DONTNEED);
  kept_.remove_prefix(end - start);
  has_released_ = true;
}

void page_releaser::move_to(std::string& out, std::string_view part) {
  while (!part.empty()) {
    const auto piece = part.substr(0, step);
    out += piece;
    part.remove_prefix(piece.size());
    release_before(part);
  }
}

} // namespace weir::detail::direct
