// SPDX-License-Identifier: Apache-2.0
#include "command_line.hpp"

#include "flags.hpp"

#include <weir/config/detail/option_table.hpp>

#include <CLI/CLI.hpp>

namespace weir::cli {

namespace {

/// A stray argument may be part of a password, so only what looks like a flag is quoted.
error report_extras(const arguments& extras, const std::string& command) {
  for (const auto& extra : extras)
    if (extra.starts_with('-'))
      return {errc::invalid_option, "unknown option " + extra.substr(0, extra.starts_with("--") ? extra.find('=') : 2) +
                                        "; see weir " + command + " --help"};
  return {errc::invalid_option, "an argument belongs to no option; quote a value that has blanks"};
}

} // namespace

expected<any_command> parse_command_line(int argc, const char* const* argv) {
  CLI::App app{"Weir feeds Kafka records to CAF actors, with backpressure.", "weir"};
  app.set_version_flag("--version", "weir " WEIR_VERSION);
  app.require_subcommand(0, 1)->allow_extras();
  app.footer("Exit status: 0 done, 1 failed at run time, 2 wrong usage or configuration.");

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

  checkpoints_command stored;
  auto* checkpoints_app = app.add_subcommand("checkpoints", "List, show or rewind the checkpoints of a region.");
  add_flags(*checkpoints_app, stored);

  ctl_command ctl;
  auto* ctl_app = app.add_subcommand("ctl", "Send a command to a running weir consume, and print the reply.");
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

  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return print_command{app.help()};
  } catch (const CLI::CallForVersion&) {
    return print_command{app.version() + '\n'};
  } catch (const CLI::ParseError& problem) {
    return fail(errc::invalid_option, problem.what());
  }
  if (app.get_subcommands().empty())
    return fail(errc::invalid_option,
                "give a command: consume, produce, redrive, checkpoints, ctl, top, check, brokers, "
                "demo or options; see weir --help");
  if (app.remaining_size(true) > 0)
    return fail(report_extras(app.remaining(true), app.get_subcommands().front()->get_name()));
  if (consume_app->parsed())
    return consume;
  if (produce_app->parsed())
    return produce;
  if (redrive_app->parsed())
    return redrive;
  if (letters_app->parsed())
    return letters;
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
  return demo;
}

} // namespace weir::cli
