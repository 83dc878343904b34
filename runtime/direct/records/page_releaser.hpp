// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <string_view>

namespace weir::detail::direct {

/// More bytes than this are worth the system calls that keep them from being in memory twice.
inline constexpr std::size_t large_size = std::size_t{8} << 20U;

/// Gives the pages of a buffer back to the system as a reader passes them. Their bytes are lost.
class page_releaser {
public:
  /// Pages go in aligned runs of this size, which is that of a huge page.
  static constexpr std::size_t step = std::size_t{2} << 20U;

  /// `bytes` must lie on the heap, or in another private mapping. Nothing outside them is released.
  explicit page_releaser(std::string_view bytes) : kept_{bytes} {}

  /// Nothing before `rest`, which is a part of the buffer, will be read again.
  void release_before(std::string_view rest);

  /// Appends a part of the buffer to `out`, and meanwhile releases it and all before it.
  void move_to(std::string& out, std::string_view part);

  [[nodiscard]] bool has_released() const { return has_released_; }

private:
  std::string_view kept_;
  bool has_released_ = false;
};

} // namespace weir::detail::direct
