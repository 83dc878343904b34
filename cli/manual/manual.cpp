// SPDX-License-Identifier: Apache-2.0
#include "manual.hpp"

#include "../listing.hpp"

#include <boost/algorithm/string/case_conv.hpp>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <stdexcept>

namespace weir::cli {

namespace {

constexpr std::size_t help_width = 80;

/// Puts a text beside its heading, from the column `indent` on, or below a heading that is too long for that.
std::string help_entry(const std::string& heading, const std::string& text, std::size_t indent) {
  if (heading.size() + 4 > indent)
    return wrap_line("  " + heading, help_width, 4) + wrap_line(std::string(indent, ' ') + text, help_width, indent);
  return wrap_line(fmt::format("  {:<{}}{}", heading, indent - 2, text), help_width, indent);
}

/// Breaks a long example before a flag or a pipe, so that it can still be pasted into a shell.
std::string help_example(std::string line) {
  std::string text;
  for (line.insert(0, "  "); line.size() > help_width;) {
    const auto flag = line.rfind(" -", help_width - 2);
    if (flag == std::string::npos || flag <= line.find_first_not_of(' '))
      break;
    text += line.substr(0, flag) + " \\\n";
    line = "     " + line.substr(flag);
  }
  return text + line + '\n';
}

} // namespace

std::vector<const command_help*> all_commands(const command_help& top) {
  std::vector<const command_help*> all;
  for (std::vector waiting{&top}; !waiting.empty();) {
    const auto& commands = all.emplace_back(waiting.back())->commands;
    waiting.pop_back();
    for (auto index = commands.size(); index > 0; --index)
      waiting.push_back(&commands[index - 1]);
  }
  return all;
}

const command_help& find_command(const command_help& top, const std::string& path) {
  for (const auto* command : all_commands(top))
    if (command->path == path)
      return *command;
  throw std::logic_error{"there is no command " + path};
}

std::string name_commands(const command_help& command) {
  std::string names;
  for (const auto& sub : command.commands) {
    if (!names.empty())
      names += &sub == &command.commands.back() ? " or " : ", ";
    names += sub.name();
  }
  return names;
}

std::string usage_of(const command_help& command) {
  auto usage = command.path + (command.commands.empty() ? "" : " COMMAND");
  for (const auto& flag : command.flags) {
    const auto name = boost::to_upper_copy(flag.positional) + (flag.is_repeatable ? "..." : "");
    if (!flag.positional.empty())
      usage += flag.is_required ? ' ' + name : " [" + name + ']';
    else if (flag.is_required)
      usage += fmt::format(" {} <{}>", flag.names.back(), flag.value);
  }
  return usage + " [OPTION]...";
}

std::string heading_of(const flag_help& flag) {
  auto names = flag.names;
  if (!flag.positional.empty())
    names.insert(names.begin(), boost::to_upper_copy(flag.positional));
  return fmt::format("{}{}", fmt::join(names, ", "), flag.value.empty() ? "" : " <" + flag.value + '>');
}

std::string explanation_of(const flag_help& flag) {
  return flag.help + (flag.default_text.empty() ? "" : " Default: " + flag.default_text + '.');
}

std::string to_help(const command_help& command) {
  auto text =
      wrap_line(command.summary, help_width, 0) + '\n' + wrap_line("Usage: " + usage_of(command), help_width, 9);
  if (!command.commands.empty())
    text += "\nCommands:\n";
  for (const auto& sub : command.commands)
    text += help_entry(sub.name(), sub.summary, 17);
  text += "\nOptions:\n";
  for (const auto& flag : command.flags)
    text += help_entry(heading_of(flag), explanation_of(flag), 30);
  for (std::size_t begin = 0, end = 0; begin < command.remarks.size(); begin = end + 1) {
    end = std::min(command.remarks.find('\n', begin), command.remarks.size());
    text += (begin == 0 ? "\n" : "") + wrap_line(command.remarks.substr(begin, end - begin), help_width, 0);
  }
  if (!command.examples.empty())
    text += "\nExamples:\n";
  for (const auto& [purpose, line] : command.examples)
    text += "  # " + purpose + '\n' + help_example(line);
  return fmt::format("{}\nExit status: {}\n", text, exit_statuses);
}

} // namespace weir::cli
