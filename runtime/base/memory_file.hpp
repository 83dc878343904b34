// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <string_view>

namespace weir::detail {

/// Gives a path to text that is on no disk, for a library that reads only files.
class memory_file {
public:
  static expected<memory_file> make(std::string_view text);

  memory_file(memory_file&& other) noexcept : descriptor_{std::exchange(other.descriptor_, -1)} {}
  memory_file& operator=(memory_file&&) = delete;
  ~memory_file();

  [[nodiscard]] std::string path() const { return "/proc/self/fd/" + std::to_string(descriptor_); }

private:
  explicit memory_file(int descriptor) : descriptor_{descriptor} {}

  int descriptor_;
};

} // namespace weir::detail
