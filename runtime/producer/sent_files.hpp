// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <sys/stat.h>

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <vector>

/// Removes the files of a directory that have been sent, and never bytes that a writer has added since.
namespace weir::detail {

/// One version of a file.
struct dropped_file {
  std::chrono::nanoseconds modified{};
  std::string name;
  std::uint64_t inode = 0;
  std::int64_t size = 0;

  friend auto operator<=>(const dropped_file&, const dropped_file&) = default;
};

std::chrono::nanoseconds modified_at(const struct stat& facts);

/// Gives the file's current version, or nothing if it is no regular file.
std::optional<dropped_file> look_at(const std::filesystem::path& path);

/// Removes each file that is unchanged or, with `move_to`, moves it there. Gives the failures.
///
/// A writer may open a file between any check and the removal. So a file first gets a hidden name, by which no writer
/// finds it, and is checked again a moment later. One that has changed after all gets its name back.
std::vector<error> clear_sent_files(const std::filesystem::path& directory, const std::vector<dropped_file>& files,
                                    const std::filesystem::path& move_to, bool has_leases);

/// Gives the files that a crash has left hidden their names back, so that they are sent again.
void restore_hidden_files(const std::filesystem::path& directory);

} // namespace weir::detail
