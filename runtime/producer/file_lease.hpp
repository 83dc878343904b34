// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <filesystem>

/// Linux grants a read lease only on a file that has no writer, and only to the file's owner.
namespace weir::detail {

enum class writers : std::uint8_t { none, some, unknown };

writers find_writers(const std::filesystem::path& file);

/// Whether other machines may write there, which neither leases nor inotify would show.
bool is_on_shared_file_system(const std::filesystem::path& directory);

/// Whether leases work in the directory. It tries a new file, because some file systems report a writer for every file.
bool grants_leases(const std::filesystem::path& directory);

} // namespace weir::detail
