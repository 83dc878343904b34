// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/producer/drop_folder.hpp>

#include <spdlog/fmt/fmt.h>
#include <sys/stat.h>
#include <unistd.h>

#include <fstream>
#include <thread>

namespace weir::detail {

namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

bool is_temporary_name(std::string_view name) {
  return name.starts_with('.') || name.ends_with(".tmp") || name.ends_with(".part");
}

struct stat require_directory(const fs::path& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0 || !S_ISDIR(facts.st_mode) || access(path.c_str(), R_OK | W_OK | X_OK) != 0)
    throw std::invalid_argument{"'" + path.string() + "' is no directory that this user may read and change"};
  return facts;
}

} // namespace

drop_folder::drop_folder(drop_rules rules, logger log) : rules_{std::move(rules)}, log_{std::move(log)} {
  const auto from = require_directory(rules_.directory);
  if (rules_.quiet_time && *rules_.quiet_time <= 0ms)
    throw std::invalid_argument{"quiet_time (--quiet-time) must be longer than 0"};
  if (rules_.quiet_time && rules_.move_to.empty())
    throw std::invalid_argument{"quiet_time (--quiet-time) only guesses that a file is whole, so the file must not be "
                                "deleted; give move_to (--move-to) too"};
  if (!rules_.move_to.empty())
    if (const auto to = require_directory(rules_.move_to); to.st_dev != from.st_dev || to.st_ino == from.st_ino)
      throw std::invalid_argument{"'" + rules_.move_to.string() +
                                  "' must be another directory on the file system of '" + rules_.directory.string() +
                                  "'"};
  directory_inode_ = from.st_ino;
  restore_hidden_files(rules_.directory);
  attach();
}

void drop_folder::attach() {
  const bool is_local = !is_on_shared_file_system(rules_.directory);
  has_leases_ = is_local && grants_leases(rules_.directory);
  watch_ = std::make_unique<folder_watch>(rules_.directory);
  sees_all_changes_ = watch_->is_active() && is_local;
  must_list_ = true;
}

std::vector<dropped_file> drop_folder::complete_files() {
  constexpr std::size_t max_files = 1000;
  const auto now = std::chrono::steady_clock::now();
  read_events();
  list_if_due(now);
  while (!unfinished_.empty() && unfinished_.begin()->first <= now)
    changed_.insert(unfinished_.extract(unfinished_.begin()).value().second);
  for (const auto& name : std::exchange(changed_, {}))
    refresh(name, now);
  std::vector<dropped_file> complete;
  while (!candidates_.empty() && complete.size() < max_files) {
    auto file = std::move(candidates_.extract(candidates_.begin()).value());
    auto& known = files_.at(file.name);
    const auto found = classify(file, known, now);
    if (has_changed(file))
      changed_.insert(file.name);
    else if (found == file_state::whole)
      complete.push_back(std::move(file));
    else if (found == file_state::unfinished)
      postpone(file.name, known, now);
    else if (doubtful_.insert(file.name).second && !std::exchange(known.is_reported, true))
      has_new_doubts_ = true;
  }
  read_events(); // A writer may have come between the last event and the look at its file.
  std::erase_if(complete, [this](const dropped_file& file) { return changed_.contains(file.name); });
  for (const auto& file : complete)
    files_.at(file.name).is_offered = true;
  report_doubts(now);
  return complete;
}

void drop_folder::read_events() {
  const bool is_complete = watch_->read_events([this](std::string_view name, file_event event) {
    if (is_temporary_name(name))
      return;
    auto& known = files_[*changed_.emplace(name).first];
    if (event != file_event::other)
      known.last_event = event;
  });
  if (is_complete)
    return;
  must_list_ = true;
  for (auto& [name, known] : files_) // An event that was lost may have undone the last one.
    if (changed_.contains(name) || known.last_event != file_event::finished)
      known.last_event = file_event::other;
}

void drop_folder::list_if_due(instant now) {
  struct stat facts{};
  if (stat(rules_.directory.c_str(), &facts) != 0)
    throw fs::filesystem_error{"cannot read the directory", rules_.directory, {errno, std::generic_category()}};
  if (std::exchange(directory_inode_, facts.st_ino) != facts.st_ino)
    attach();
  // A file can change while its directory does not.
  const bool may_have_changed = listed_version_ != modified_at(facts) || now - listed_at_ > 1min;
  if (!must_list_ && (sees_all_changes_ || !may_have_changed || !candidates_.empty() || now < may_list_at_))
    return;
  list(now);
  // The time of a directory is coarse, so a change soon after the last one may leave it as it is.
  const bool is_recent =
      std::chrono::abs(std::chrono::system_clock::now().time_since_epoch() - modified_at(facts)) < 2s;
  listed_version_ = is_recent ? std::nullopt : std::optional{modified_at(facts)};
}

void drop_folder::list(instant now) {
  for (const auto& found : fs::directory_iterator{rules_.directory})
    if (auto name = found.path().filename().string(); !is_temporary_name(name))
      files_.try_emplace(std::move(name));
  for (auto& [name, known] : files_)
    if (const auto version = look_at(rules_.directory / name);
        (!version || version != known.version) && changed_.insert(name).second)
      known.last_event = file_event::other; // No event tells of this change.
  must_list_ = false;
  listed_at_ = std::chrono::steady_clock::now();
  may_list_at_ = listed_at_ + 50 * (listed_at_ - now); // Listing takes 2% of the time at most.
}

void drop_folder::refresh(const std::string& name, instant now) {
  auto& known = files_[name];
  unqueue(name, known);
  auto version = look_at(rules_.directory / name);
  if (!version) {
    files_.erase(name);
    return;
  }
  if (version != known.version) {
    known.version = std::move(version);
    known.unchanged_since = now;
    known.is_offered = false;
  }
  if (!known.is_offered)
    candidates_.insert(*known.version);
}

void drop_folder::unqueue(const std::string& name, const entry& known) {
  if (known.version)
    candidates_.erase(*known.version);
  unfinished_.erase({known.next_look, name});
  doubtful_.erase(name);
}

drop_folder::file_state drop_folder::classify(const dropped_file& file, const entry& known, instant now) const {
  const auto unchanged = std::chrono::floor<milliseconds>(now - known.unchanged_since);
  const auto found = has_leases_ ? find_writers(rules_.directory / file.name) : writers::unknown;
  if (found == writers::some)
    return file_state::unfinished;
  if (known.last_event == file_event::finished)
    return file_state::whole;
  // A new file has its name a moment before it has its writer.
  if (found == writers::none || (rules_.assume_whole && known.last_event != file_event::written))
    return file.size > 0 || unchanged >= 1s ? file_state::whole : file_state::unfinished;
  // A file that has bytes and was never written here is a link to one that was written under another name.
  if (known.last_event == file_event::created && file.size > 0 && sees_all_changes_)
    return unchanged >= 1s ? file_state::whole : file_state::unfinished;
  if (known.last_event == file_event::written || known.last_event == file_event::created)
    return file_state::unfinished;
  if (rules_.quiet_time)
    return unchanged >= *rules_.quiet_time ? file_state::whole : file_state::unfinished;
  return file_state::doubtful;
}

void drop_folder::postpone(const std::string& name, entry& known, instant now) {
  const auto unchanged = now - known.unchanged_since;
  known.next_look = now + std::clamp<instant::duration>(unchanged / 4, 100ms, 10s);
  unfinished_.emplace(known.next_look, name);
  if (unchanged > rules_.quiet_time.value_or(0ms) + 10s && !std::exchange(known.is_reported, true))
    log_.warn((rules_.directory / name).string() + " is not sent yet: a program still has it open for writing");
}

void drop_folder::report_doubts(instant now) {
  if (!has_new_doubts_ || now < may_report_at_)
    return;
  has_new_doubts_ = false;
  may_report_at_ = now + 10s;
  if (const auto doubts = doubtful_files())
    log_.warn(doubts->message);
}

std::optional<error> drop_folder::doubtful_files() const {
  if (doubtful_.empty())
    return std::nullopt;
  return error{
      errc::unsupported,
      fmt::format("{} file(s) are not sent, such as {}: Linux does not tell whether they are still being written, "
                  "because {}. If writers give a file its name only when it is whole, set assume_whole "
                  "(--assume-whole); to guess by time, set quiet_time and move_to (--quiet-time, --move-to)",
                  doubtful_.size(), (rules_.directory / *doubtful_.begin()).string(),
                  has_leases_ ? "they are another user's or cannot be read" : "of the kind of their file system")};
}

void drop_folder::offer_again(const dropped_file& file) {
  files_[file.name].is_offered = false;
  changed_.insert(file.name);
}

void drop_folder::wait(milliseconds timeout) const {
  if (!candidates_.empty() || !changed_.empty())
    return;
  std::this_thread::sleep_for(10ms); // Each write of a busy writer is an event.
  watch_->wait(timeout);
}

bool drop_folder::is_exhausted() {
  if (!candidates_.empty() || !changed_.empty() || !unfinished_.empty())
    return false;
  read_events();
  list(std::chrono::steady_clock::now());
  // A listing also names what is no regular file.
  std::erase_if(changed_, [this](const std::string& name) {
    const bool is_gone = !look_at(rules_.directory / name);
    if (is_gone)
      refresh(name, listed_at_);
    return is_gone;
  });
  return changed_.empty();
}

expected<std::string> drop_folder::read(const dropped_file& file) const {
  if (file.size > 1'000'000'000)
    return fail(errc::record_too_large, "it has more than 1 GB");
  std::string bytes(static_cast<std::size_t>(file.size), '\0');
  const bool is_read =
      static_cast<bool>(std::ifstream{rules_.directory / file.name, std::ios::binary}.read(bytes.data(), file.size));
  const auto cause = errno;
  if (has_changed(file))
    return fail(errc::try_later, "it has changed while it was read");
  if (!is_read)
    return fail(errc::client_failed, std::generic_category().message(cause));
  return bytes;
}

bool drop_folder::has_changed(const dropped_file& file) const {
  return look_at(rules_.directory / file.name) != file;
}

std::vector<error> drop_folder::clear_away(const std::vector<dropped_file>& files) {
  for (const auto& file : files)
    offer_again(file); // A file that stays may have kept its version, if its writer has not written yet.
  return clear_sent_files(rules_.directory, files, rules_.move_to, has_leases_);
}

} // namespace weir::detail
