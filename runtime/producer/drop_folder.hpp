// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <filesystem>
#include <set>
#include <vector>

namespace weir::detail {

/// One version of a file.
struct dropped_file {
  std::chrono::nanoseconds modified{};
  std::string name;
  std::uint64_t inode = 0;
  std::int64_t size = 0;

  friend auto operator<=>(const dropped_file&, const dropped_file&) = default;
};

/// A directory into which other programs put files. Its calls throw `std::filesystem::filesystem_error`.
class drop_folder {
public:
  /// Throws `std::invalid_argument` unless these are two directories of one file system. `move_to` may be empty.
  drop_folder(std::filesystem::path directory, std::filesystem::path move_to);

  /// Up to 1000 regular files that no process has open for writing, the oldest first. It leaves out names that begin
  /// with a dot, or end in `.tmp` or `.part`.
  std::vector<dropped_file> complete_files();
  /// Whether the last search met a file that is being written.
  [[nodiscard]] bool has_unfinished() const { return has_unfinished_; }

  [[nodiscard]] expected<std::string> read(const dropped_file& file) const;
  /// Removes or moves it, unless it has changed since.
  void clear_away(const dropped_file& file) const;
  /// It is not offered again until it changes.
  void pass_over(const dropped_file& file) { passed_over_.insert(file); }

private:
  std::filesystem::path directory_;
  std::filesystem::path move_to_;
  std::set<dropped_file> passed_over_;
  bool has_unfinished_ = false;
};

} // namespace weir::detail
