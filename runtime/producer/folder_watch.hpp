// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/base/time.hpp>

#include <filesystem>
#include <functional>
#include <string_view>

namespace weir::detail {

enum class file_event : std::uint8_t {
  created,
  written,
  finished, ///< A writer has closed it, or it has been renamed to this name.
  removed,
  other,
};

/// What this machine's programs do to the files of a directory, by inotify.
class folder_watch {
public:
  explicit folder_watch(const std::filesystem::path& directory);
  folder_watch(const folder_watch&) = delete;
  folder_watch& operator=(const folder_watch&) = delete;
  ~folder_watch();

  /// False if Linux has refused, as when a user has too many watches.
  [[nodiscard]] bool is_active() const { return is_active_; }

  /// Passes on the events so far. Returns false if some were lost.
  bool read_events(const std::function<void(std::string_view name, file_event)>& take) const;

  /// Returns early if there is an event.
  void wait(milliseconds timeout) const;

private:
  int descriptor_;
  bool is_active_;
};

} // namespace weir::detail
