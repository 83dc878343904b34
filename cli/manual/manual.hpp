// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>
#include <vector>

/// The help, the man page and the shells' completion, which are all made from what the command line declares.
namespace weir::cli {

/// A flag, or an argument that has none.
struct flag_help {
  std::vector<std::string> names{}; ///< Such as `-b` and `--brokers`.
  std::string positional{};         ///< Its name as an argument without a flag, if it can be one.
  std::string value{};              ///< What it takes, such as `a duration`. Empty for a switch.
  std::vector<std::string> choices{};
  std::string help{};
  std::string default_text{};
  bool is_required = false;
  bool is_repeatable = false;

  [[nodiscard]] bool takes_path() const { return value.starts_with("a path"); }
};

struct example {
  std::string purpose;
  std::string line;
};

struct command_help { // NOLINT(misc-no-recursion): copying a command copies its subcommands.
  std::string path;   ///< Such as `weir groups reset`.
  std::string summary;
  std::string remarks;
  std::vector<example> examples;
  std::vector<flag_help> flags{};
  std::vector<command_help> commands{};

  [[nodiscard]] std::string name() const { return path.substr(path.rfind(' ') + 1); }
};

inline constexpr std::string_view exit_statuses = "0 done, 1 failed at run time, 2 wrong usage or configuration.";

std::vector<example> examples_of(const std::string& path);

/// The command itself and all below it, each before its own subcommands.
std::vector<const command_help*> all_commands(const command_help& top);

/// Some command must have that path.
const command_help& find_command(const command_help& top, const std::string& path);

/// Gives `list, describe or create`.
std::string name_commands(const command_help& command);

/// Gives `weir groups reset GROUP [OPTION]...`.
std::string usage_of(const command_help& command);

/// Gives `-G, --group <a name>`.
std::string heading_of(const flag_help& flag);

/// The help of a flag, with its default.
std::string explanation_of(const flag_help& flag);

/// What `--help` prints, in 80 columns.
std::string to_help(const command_help& command);

std::string to_man_page(const command_help& top, std::string_view version);

/// `shell` is `bash`, `zsh` or `fish`.
std::string to_completion(const command_help& top, std::string_view shell);

} // namespace weir::cli
