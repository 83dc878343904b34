// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/sent_files.hpp>

#include <weir/runtime/producer/file_lease.hpp>

#include <fcntl.h>
#include <spdlog/fmt/fmt.h>
#include <sys/stat.h>

#include <climits>
#include <cstdio>
#include <thread>

namespace weir::detail {

namespace {

namespace fs = std::filesystem;

constexpr std::string_view hidden_prefix = ".weir-sent.";

/// A name that is too long for the prefix stays as it is.
std::string hidden_name(const std::string& name) {
  return hidden_prefix.size() + name.size() > NAME_MAX ? name : std::string{hidden_prefix} + name;
}

/// Renames `file` to `wanted` or, if that name is taken, to the same name with a number after it. Where the file system
/// has `RENAME_NOREPLACE`, it cannot replace a file that a writer creates at that moment.
std::error_code move_to_free_name(const fs::path& file, const fs::path& wanted) {
  auto target = wanted;
  for (int copy = 1; target != file; target = wanted.string() + '.' + std::to_string(copy++)) {
    if (renameat2(AT_FDCWD, file.c_str(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE) == 0)
      break;
    if (std::error_code problem; errno != EEXIST && !fs::exists(fs::symlink_status(target, problem))) {
      fs::rename(file, target, problem);
      return problem;
    }
  }
  return {};
}

void unhide(const fs::path& hidden, const fs::path& wanted) {
  if (const auto problem = move_to_free_name(hidden, wanted))
    throw fs::filesystem_error{"cannot give a file its name back", hidden, problem};
}

bool is_untouched(const fs::path& hidden, const dropped_file& sent, bool has_leases) {
  if (has_leases && find_writers(hidden) == writers::some)
    return false;
  const auto now = look_at(hidden);
  return now && now->inode == sent.inode && now->size == sent.size && now->modified == sent.modified;
}

} // namespace

std::chrono::nanoseconds modified_at(const struct stat& facts) {
  return std::chrono::seconds{facts.st_mtim.tv_sec} + std::chrono::nanoseconds{facts.st_mtim.tv_nsec};
}

std::optional<dropped_file> look_at(const fs::path& path) {
  struct stat facts{};
  if (lstat(path.c_str(), &facts) != 0 || !S_ISREG(facts.st_mode))
    return std::nullopt;
  return dropped_file{modified_at(facts), path.filename(), facts.st_ino, facts.st_size};
}

std::vector<error> clear_sent_files(const fs::path& directory, const std::vector<dropped_file>& files,
                                    const fs::path& move_to, bool has_leases) {
  std::vector<error> failures;
  const auto note_failure = [&](const dropped_file& file, const std::error_code& problem) {
    failures.push_back(
        {errc::client_failed,
         fmt::format("{} is sent, but cannot be {} ({}); take it away, or the next run sends it again",
                     (directory / file.name).string(), move_to.empty() ? "removed" : "moved", problem.message())});
  };
  std::vector<dropped_file> hidden;
  for (const auto& file : files) {
    if (look_at(directory / file.name) != file)
      continue;
    std::error_code problem;
    fs::rename(directory / file.name, directory / hidden_name(file.name), problem);
    if (problem)
      note_failure(file, problem);
    else
      hidden.push_back(file);
  }
  if (!hidden.empty()) // A writer that has just found a file by its old name needs a moment to show.
    std::this_thread::sleep_for(std::chrono::milliseconds{50});
  for (const auto& file : hidden) {
    const auto path = directory / hidden_name(file.name);
    const bool may_go = is_untouched(path, file, has_leases);
    std::error_code problem;
    if (may_go && move_to.empty())
      fs::remove(path, problem);
    else if (may_go)
      problem = move_to_free_name(path, move_to / file.name);
    if (problem)
      note_failure(file, problem);
    if (problem || !may_go)
      unhide(path, directory / file.name);
  }
  return failures;
}

void restore_hidden_files(const fs::path& directory) {
  for (const auto& found : std::vector<fs::path>(fs::directory_iterator{directory}, fs::directory_iterator{}))
    if (const auto name = found.filename().string(); name.starts_with(hidden_prefix) && name != hidden_prefix)
      unhide(found, directory / name.substr(hidden_prefix.size()));
}

} // namespace weir::detail
