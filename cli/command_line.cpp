// SPDX-License-Identifier: Apache-2.0
#include "command_line.hpp"

#include "flags.hpp"
#include "help.hpp"

#include <weir/config/detail/option_table.hpp>

#include <CLI/CLI.hpp>

namespace weir::cli {

namespace {

/// A stray argument may be part of a password, so only what looks like a flag is quoted.
error report_extras(const arguments& extras, const std::string& command) {
  for (const auto& extra : extras)
    if (extra.starts_with('-'))
      return {errc::invalid_option, "unknown option " + extra.substr(0, extra.starts_with("--") ? extra.find('=') : 2) +
                                        "; see " + command + " --help"};
  return {errc::invalid_option, "an argument belongs to no option; quote a value that has blanks"};
}

} // namespace

expected<any_command> parse_command_line(int argc, const char* const* argv) {
  CLI::App app{"Weir feeds Kafka records to CAF actors, with backpressure.", "weir"};
  app.set_version_flag("--version", "weir " WEIR_VERSION);
  app.require_subcommand(0, 1)->allow_extras();

  consume_command consume;
  auto* consume_app = app.add_subcommand("consume", "Print the records of Kafka topics.");
  add_flags(*consume_app, consume);

  produce_command produce;
  auto* produce_app =
      app.add_subcommand("produce", "Send the lines of standard input, or the files of a directory, to Kafka.");
  add_flags(*produce_app, produce);

  redrive_command redrive;
  auto* redrive_app =
      app.add_subcommand("redrive", "Send the records of a dead-letter topic back to where they came from.");
  add_flags(*redrive_app, redrive);

  dead_letters_command letters;
  auto* letters_app =
      app.add_subcommand("dead-letters", "Count the records of a dead-letter topic by source and reason.");
  add_flags(*letters_app, letters);

  groups_command groups;
  auto* groups_app = app.add_subcommand("groups", "List consumer groups, show their lag, and reset or delete them.");
  add_flags(*groups_app, groups);

  topics_command topics;
  auto* topics_app = app.add_subcommand("topics", "List, describe or create topics.");
  add_flags(*topics_app, topics);

  checkpoints_command stored;
  auto* checkpoints_app =
      app.add_subcommand("checkpoints", "List, show, rewind, back up or restore checkpoints; rename or remove stages.");
  add_flags(*checkpoints_app, stored);

  ctl_command ctl;
  auto* ctl_app = app.add_subcommand("ctl", "Send a command or a query to a running consumer or region.");
  add_flags(*ctl_app, ctl);

  top_command top;
  auto* top_app = app.add_subcommand("top", "Show a running consumer live.");
  add_flags(*top_app, top);

  check_command check;
  auto* check_app =
      app.add_subcommand("check", "Print the effective settings, then connect and explain what is wrong.");
  add_table(*check_app, detail::option_table(), check.options);
  check_app->add_flag("--offline", check.offline, "Do not connect.");

  brokers_command brokers;
  auto* brokers_app = app.add_subcommand("brokers", "Print the live brokers, as -b and updateBrokers take them.");
  add_connection_flags(*brokers_app, brokers.options);

  demo_command demo;
  auto* demo_app =
      app.add_subcommand("demo", "Show records flowing, backpressure, commands, and a crash. It needs no broker.");
  demo_app->add_option("-b,--brokers", demo.brokers, "Use a scratch topic on this Kafka, not a mock cluster.");
  const auto* options_app = app.add_subcommand("options", "Print the tables of options, as Markdown.");
  std::string shell;
  auto* completion_app = app.add_subcommand("completion", "Print the script that completes weir's words in a shell.");
  completion_app->add_option("shell", shell, "The shell.")
      ->check(CLI::IsMember{arguments{"bash", "zsh", "fish"}})
      ->required();
  const auto* man_app = app.add_subcommand("man", "Print the man page, in roff.");
  const auto declared = declared_help(app);

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return print_command{to_help(find_command(declared, chosen_command(app)))};
  } catch (const CLI::CallForVersion&) {
    return print_command{app.version() + '\n'};
  } catch (const CLI::ParseError& problem) {
    return fail(errc::invalid_option, problem.what());
  }
  if (const auto& chosen = find_command(declared, chosen_command(app)); !chosen.commands.empty())
    return fail(errc::invalid_option, "give a command: " + name_commands(chosen) + "; see " + chosen.path + " --help");
  if (app.remaining_size(true) > 0)
    return fail(report_extras(app.remaining(true), chosen_command(app)));
  if (consume_app->parsed())
    return consume;
  if (produce_app->parsed())
    return produce;
  if (redrive_app->parsed())
    return redrive;
  if (letters_app->parsed())
    return letters;
  if (groups_app->parsed())
    return groups;
  if (topics_app->parsed())
    return topics;
  if (checkpoints_app->parsed())
    return stored;
  if (ctl_app->parsed())
    return ctl;
  if (top_app->parsed())
    return top;
  if (check_app->parsed())
    return check;
  if (brokers_app->parsed())
    return brokers;
  if (options_app->parsed())
    return print_command{detail::options_as_markdown()};
  if (completion_app->parsed())
    return print_command{to_completion(declared, shell)};
  if (man_app->parsed())
    return print_command{to_man_page(declared, WEIR_VERSION)};
  return demo;
}

} // namespace weir::cli
