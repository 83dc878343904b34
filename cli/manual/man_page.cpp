// SPDX-License-Identifier: Apache-2.0
#include "manual.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>

namespace weir::cli {

namespace {

/// Makes a line that roff prints as it is. It would set dashes and quotes in other characters, which no shell takes.
std::string roff_line(std::string_view text) {
  std::string line = "\\&";
  for (const char next : text) {
    switch (next) {
      case '\\':
        line += "\\e";
        break;
      case '-':
        line += "\\-";
        break;
      case '\'':
        line += "\\(aq";
        break;
      case '\n':
        line += "\n.br\n\\&";
        break;
      default:
        line += next;
    }
  }
  return line + '\n';
}

std::string roff_entry(std::string_view heading, std::string_view text) {
  return ".TP\n.B\n" + roff_line(heading) + roff_line(text);
}

std::string roff_examples(const command_help& command) {
  std::string text;
  for (const auto& [purpose, line] : command.examples)
    text += ".PP\n" + roff_line(purpose) + ".RS\n.ft B\n" + roff_line(line) + ".ft R\n.RE\n";
  return text;
}

std::string roff_section(const command_help& command) {
  auto text =
      ".SS " + roff_line(command.path) + roff_line(command.summary) + ".PP\n.B\n" + roff_line(usage_of(command));
  for (const auto& flag : command.flags)
    if (std::ranges::count(flag.names, "--help") == 0)
      text += roff_entry(heading_of(flag), explanation_of(flag));
  if (!command.remarks.empty())
    text += ".PP\n" + roff_line(command.remarks);
  return text + roff_examples(command);
}

} // namespace

std::string to_man_page(const command_help& top, std::string_view version) {
  auto text = fmt::format(".TH WEIR 1 \"\" \"weir {}\" \"User Commands\"\n.nh\n.ad l\n", version);
  text += ".SH NAME\nweir \\- read, write and inspect Kafka topics and consumer groups\n";
  text += ".SH SYNOPSIS\n.B\n" + roff_line(usage_of(top));
  text += ".SH DESCRIPTION\n" + roff_line(top.summary) +
          roff_line("Records and listings go to standard output, and log lines to standard error.");
  for (const auto& command : top.commands)
    text += roff_entry(command.name(), command.summary);
  text += ".SH OPTIONS\n";
  for (const auto& flag : top.flags)
    text += roff_entry(heading_of(flag), explanation_of(flag));
  text += ".SH COMMANDS\n";
  for (const auto* command : all_commands(top))
    if (command != &top && command->commands.empty())
      text += roff_section(*command);
  text += ".SH EXIT STATUS\n" + roff_line(exit_statuses);
  text += ".SH ENVIRONMENT\n" + roff_entry("SPDLOG_LEVEL", "warn gives fewer log lines, and debug more.");
  text += ".SH EXAMPLES\n" + roff_examples(top);
  return text + ".SH SEE ALSO\n" + roff_line("The manual is in share/doc/weir/docs, beside the program's bin folder.");
}

} // namespace weir::cli
