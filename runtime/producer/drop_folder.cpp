// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/drop_folder.hpp>

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>
#include <optional>

namespace weir::detail {

namespace {

namespace fs = std::filesystem;

std::optional<dropped_file> look_at(const fs::path& path) {
  struct stat facts{};
  if (lstat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode))
    return std::nullopt;
  return dropped_file{std::chrono::seconds{facts.st_mtim.tv_sec} + std::chrono::nanoseconds{facts.st_mtim.tv_nsec},
                      path.filename(), facts.st_ino, facts.st_size};
}

/// Linux grants a read lease only on a file that has no writer. Where it grants none at all, as for another user's
/// file, five quiet seconds must do.
bool is_being_written(const fs::path& path, const dropped_file& file) {
  // NOLINTBEGIN(cppcoreguidelines-pro-type-vararg)
  const auto descriptor = open(path.c_str(), O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
  fcntl(descriptor, F_SETSIG, SIGURG); // A writer that comes now sends a signal, and this one is ignored by default.
  const auto cause = fcntl(descriptor, F_SETLEASE, F_RDLCK) == 0 ? 0 : errno;
  // NOLINTEND(cppcoreguidelines-pro-type-vararg)
  close(descriptor);
  const auto age = std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - file.modified);
  // A new file has its name a moment before it has its writer.
  return cause == EAGAIN || age < (cause != 0 ? std::chrono::seconds{5} : std::chrono::seconds{file.size == 0 ? 1 : 0});
}

struct stat require_directory(const fs::path& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0 || !S_ISDIR(facts.st_mode) || access(path.c_str(), R_OK | W_OK | X_OK) != 0)
    throw std::invalid_argument{"'" + path.string() + "' is no directory that this user may read and change"};
  return facts;
}

} // namespace

drop_folder::drop_folder(fs::path directory, fs::path move_to)
    : directory_{std::move(directory)}, move_to_{std::move(move_to)} {
  const auto from = require_directory(directory_);
  if (move_to_.empty())
    return;
  if (const auto to = require_directory(move_to_); to.st_dev != from.st_dev || to.st_ino == from.st_ino)
    throw std::invalid_argument{"'" + move_to_.string() + "' must be another directory on the file system of '" +
                                directory_.string() + "'"};
}

std::vector<dropped_file> drop_folder::complete_files() {
  constexpr std::size_t most_files = 1000;
  std::set<dropped_file> present;
  for (const auto& entry : fs::directory_iterator{directory_})
    if (auto file = look_at(entry);
        file && !file->name.starts_with('.') && !file->name.ends_with(".tmp") && !file->name.ends_with(".part"))
      present.insert(std::move(*file));
  std::erase_if(passed_over_, [&present](const dropped_file& file) { return !present.contains(file); });
  std::vector<dropped_file> complete;
  has_unfinished_ = false;
  for (auto next = present.begin(); next != present.end() && complete.size() < most_files; ++next) {
    if (passed_over_.contains(*next))
      continue;
    if (is_being_written(directory_ / next->name, *next) || look_at(directory_ / next->name) != *next)
      has_unfinished_ = true;
    else
      complete.push_back(*next);
  }
  return complete;
}

expected<std::string> drop_folder::read(const dropped_file& file) const {
  if (file.size > 1'000'000'000)
    return fail(errc::record_too_large, "it has more than 1 GB");
  std::string bytes(static_cast<std::size_t>(file.size), '\0');
  const bool is_read =
      static_cast<bool>(std::ifstream{directory_ / file.name, std::ios::binary}.read(bytes.data(), file.size));
  const auto cause = errno;
  if (look_at(directory_ / file.name) != file)
    return fail(errc::try_later, "it has changed while it was read");
  if (!is_read)
    return fail(errc::client_failed, std::generic_category().message(cause));
  return bytes;
}

void drop_folder::clear_away(const dropped_file& file) const {
  const auto path = directory_ / file.name;
  if (look_at(path) != file)
    return;
  if (move_to_.empty()) {
    fs::remove(path);
    return;
  }
  auto target = move_to_ / file.name;
  for (int copy = 1; fs::exists(fs::symlink_status(target)); ++copy)
    target = move_to_ / (file.name + '.' + std::to_string(copy));
  fs::rename(path, target);
}

} // namespace weir::detail
