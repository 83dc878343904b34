// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/scratch_folder.hpp>

#include <fstream>

namespace weir::test {

/// A temporary folder for the files of one test.
struct scratch_dir : detail::scratch_folder {
  scratch_dir() = default;

  /// Makes the folders that `name` has. Returns the file's path.
  std::string write(const std::string& name, std::string_view bytes) const { // NOLINT(modernize-use-nodiscard)
    std::filesystem::create_directories(std::filesystem::path{file(name)}.parent_path());
    std::ofstream{file(name), std::ios::binary} << bytes;
    return file(name);
  }
};

} // namespace weir::test
