// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdlib>
#include <filesystem>
#include <string>
#include <system_error>

namespace weir::detail {

/// A new temporary folder for a demo, a test or a benchmark. The destructor removes it with all that is in it.
class scratch_folder {
public:
  /// Makes the folder inside `parent`, or throws `std::system_error`.
  explicit scratch_folder(const std::filesystem::path& parent = std::filesystem::temp_directory_path())
      : path_{parent / "weir-XXXXXX"} {
    if (!mkdtemp(path_.data()))
      throw std::system_error{errno, std::generic_category(), "cannot make a folder in " + parent.string()};
  }

  scratch_folder(const scratch_folder&) = delete;
  scratch_folder& operator=(const scratch_folder&) = delete;

  /// A region closes its store just after it has ended, and SQLite then deletes files in the folder. That fails a
  /// removal that is under way, so the removal is repeated.
  ~scratch_folder() {
    for (std::error_code problem;
         std::filesystem::remove_all(path_, problem), problem == std::errc::no_such_file_or_directory;) {
    }
  }

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string file(const std::string& name) const { return path_ + '/' + name; }

private:
  std::string path_;
};

} // namespace weir::detail
