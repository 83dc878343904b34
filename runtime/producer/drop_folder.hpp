// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/base/logger.hpp>
#include <weir/runtime/producer/file_lease.hpp>
#include <weir/runtime/producer/folder_watch.hpp>
#include <weir/runtime/producer/sent_files.hpp>

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <vector>

namespace weir::detail {

/// The fields are those of `directory_options`.
struct drop_rules {
  std::filesystem::path directory{};
  std::filesystem::path move_to{};
  bool assume_whole = false;
  std::optional<milliseconds> quiet_time{};
};

/// A directory into which other programs put files. Its calls throw `std::filesystem::filesystem_error`.
///
/// It lists the directory once, and then follows its events, so its work is in proportion to the files that change.
/// Names that begin with a dot, or end in `.tmp` or `.part`, are ignored.
class drop_folder {
public:
  /// Throws `std::invalid_argument` if the rules do not fit together, or the directories do not exist.
  drop_folder(drop_rules rules, logger log);

  /// Up to 1000 regular files that are known to be whole, the oldest first. Each is offered once, until it changes.
  std::vector<dropped_file> complete_files();
  void offer_again(const dropped_file& file);
  /// Waits until there may be more to offer.
  void wait(milliseconds timeout) const;

  /// Whether each file has been offered, or is one of `doubtful_files`. It may list the directory to be sure.
  bool is_exhausted();
  /// The error for the files of which nothing tells whether they are whole, if there are any.
  [[nodiscard]] std::optional<error> doubtful_files() const;

  [[nodiscard]] expected<std::string> read(const dropped_file& file) const;
  /// Whether the file has changed or gone since it was offered.
  [[nodiscard]] bool has_changed(const dropped_file& file) const;
  /// Removes or moves the files that have not changed. Gives the failures.
  std::vector<error> clear_away(const std::vector<dropped_file>& files);

private:
  enum class file_state : std::uint8_t { whole, unfinished, doubtful };

  struct entry {
    std::optional<dropped_file> version;
    instant unchanged_since;
    instant next_look;
    file_event last_event = file_event::other; ///< `other` if nothing is known of this version.
    bool is_offered = false;
    bool is_reported = false;
  };

  void attach();
  void read_events();
  void list_if_due(instant now);
  void list(instant now);
  void refresh(const std::string& name, instant now);
  void unqueue(const std::string& name, const entry& known);
  [[nodiscard]] file_state classify(const dropped_file& file, const entry& known, instant now) const;
  void postpone(const std::string& name, entry& known, instant now);
  void report_doubts(instant now);

  drop_rules rules_;
  logger log_;
  std::unique_ptr<folder_watch> watch_;
  bool sees_all_changes_ = false;
  bool has_leases_ = false;
  std::uint64_t directory_inode_ = 0;

  std::map<std::string, entry> files_;
  std::set<std::string> changed_;     ///< Files whose known version may be out of date.
  std::set<dropped_file> candidates_; ///< Files to classify next.
  std::set<std::pair<instant, std::string>> unfinished_;
  std::set<std::string> doubtful_;

  bool must_list_ = true;
  instant listed_at_;
  instant may_list_at_;
  std::optional<std::chrono::nanoseconds> listed_version_; ///< The directory's time, if a later change will alter it.
  bool has_new_doubts_ = false;
  instant may_report_at_;
};

} // namespace weir::detail
