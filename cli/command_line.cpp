// SPDX-License-Identifier: Apache-2.0
#include "command_line.hpp"

#include "field.hpp"
#include "flags.hpp"

#include <weir/config/option_table.hpp>
#include <weir/runtime/producer/claim_check.hpp>

#include <CLI/CLI.hpp>

namespace weir::cli {

namespace {

void add_tls_options(CLI::App& app, std::optional<tls_files>& tls) {
  for (const auto& [flag, file, help] :
       {std::tuple{"--control-cert", &tls_files::certificate,
                   "For mutual TLS: this side's PEM certificate, and its chain."},
        {"--control-key", &tls_files::key,
         "Its PEM key. If that is encrypted, WEIR_CONTROL_KEY_PASSWORD has the password."},
        {"--control-ca", &tls_files::ca, "The CA that signs the other side's certificate."}})
    app.add_option_function<std::string>(
           flag,
           [&tls, member = file](const std::string& path) {
             const auto* password =
                 std::getenv("WEIR_CONTROL_KEY_PASSWORD"); // NOLINT(concurrency-mt-unsafe): no thread runs yet.
             tls = tls.value_or(tls_files{{}, {}, {}, password ? password : ""});
             (*tls).*member = path;
           },
           help)
        ->type_name("<a path>");
}

void add_control_options(CLI::App& app, consume_command& consume) {
  app.add_flag("--control-stdin", consume.control_stdin,
               "Take commands from standard input, one JSON document a line, and read nothing until one adds topics or "
               "partitions. Replies go to standard error.");
  auto* listen = app.add_option("--control-listen", consume.control_listen,
                                "Take commands from weir ctl. Beyond loopback, this needs mutual TLS.")
                     ->type_name("<[HOST:]PORT>");
  add_tls_options(app, consume.control_tls);
  for (const auto* flag : {"--control-cert", "--control-key", "--control-ca"})
    app.get_option(flag)->needs(listen);
}

void add_metrics_options(CLI::App& app, consume_command& consume) {
  auto* listen = app.add_option("--metrics-listen", consume.metrics_listen, "Serve /metrics, /healthz and /readyz.")
                     ->type_name("<[HOST:]PORT>");
  add_duration(app, "--stuck-after", "A partition that is stalled for this long fails /healthz; 5m if absent.",
               [&consume](std::chrono::milliseconds time) { consume.stuck_after = time; })
      ->needs(listen);
}

void add_top_options(CLI::App& app, top_command& top) {
  app.add_option("address", top.address, "Where the consumer listens for commands.")
      ->type_name("<[HOST:]PORT>")
      ->required();
  add_duration(app, "--interval", "The time between two views; 1s if absent.",
               [&top](std::chrono::milliseconds time) { top.interval = time; });
  add_tls_options(app, top.tls);
  app.footer("q ends it. If standard output is no terminal, it prints one view.");
}

void add_ctl_options(CLI::App& app, ctl_command& ctl) {
  app.add_option("address", ctl.address, "Where weir consume --control-listen listens.")
      ->type_name("<[HOST:]PORT>")
      ->required();
  add_repeatable(
      app, "command",
      "A JSON document, or an action and FIELD=VALUE words. If absent, each line of standard input is a document.",
      [&ctl](const std::string& word) { ctl.words.push_back(word); })
      ->expected(0, CLI::detail::expected_max_vector_size)
      ->allow_extra_args();
  add_duration(app, "--timeout", "The longest wait for a reply; 2m if absent.",
               [&ctl](std::chrono::milliseconds time) { ctl.timeout = time; });
  add_tls_options(app, ctl.tls);
  app.footer("Actions: add, remove, pause, resume, seek, replay, rate-limit, set-weights, commit, status, brokers, "
             "update-brokers, "
             "update-credentials, checkpoint, reset, reset-to-initial-state, stop.\n"
             "Example: weir ctl 7100 seek topic=orders partition=0 offset=beginning");
}

void add_claims(CLI::App& app, interceptor_chain& chain, const std::function<interceptor(const std::string&)>& make,
                const std::string& help) {
  app.add_option_function<std::string>(
         "--claim-dir", [&chain, make](const std::string& path) { chain.push_back(make(path)); }, help)
      ->check(CLI::ExistingDirectory);
}

void add_input_options(CLI::App& app, produce_command& produce) {
  const arguments types{field_types.begin(), field_types.end()};
  auto* partition =
      add_number(app, "-p,--partition", "Send all lines to this partition.", 0, INT32_MAX,
                 [&produce](std::int64_t number) { produce.partition = static_cast<std::int32_t>(number); });
  auto* format = app.add_option_function<std::string>(
                        "--format", [&produce](const std::string& name) { produce.is_json = name == "json"; },
                        "Each line is a value (the default), or a JSON object as weir consume prints it.")
                     ->check(CLI::IsMember{{"value", "json"}});
  auto* delimiter = app.add_option_function<std::string>(
      "-K,--key-delimiter",
      [&produce](const std::string& text) { produce.key_delimiter = text == "\\t" ? "\t" : text; },
      "What stands before this in a line is the key; \\t is a tab. A line without it has no key.");
  app.add_option("--key-type", produce.key_type, "With JSON: the type of keys; string if absent.")
      ->check(CLI::IsMember{types});
  app.add_option("--value-type", produce.value_type, "With JSON: the type of values; string if absent.")
      ->check(CLI::IsMember{types});
  auto* directory =
      app.add_option("--directory", produce.files.directory,
                     "Send each complete file in here as one record, with its name as the key, and then remove it.")
          ->check(CLI::ExistingDirectory)
          ->excludes(partition, format, delimiter);
  app.add_option("--move-to", produce.files.move_to, "Move the files here, and do not remove them.")
      ->check(CLI::ExistingDirectory)
      ->needs(directory);
  app.add_flag("-e,--until-end", produce.files.until_end, "End when no file is left.")->needs(directory);
  add_claims(
      app, produce.options.interceptors, [](const std::string& path) { return check_in(path); },
      "Leave each value of more than 500 kB here, and send a reference.");
  app.callback([&app, &produce] {
    produce.keeps_partitions =
        app.count("--partitioner") == 0 || produce.options.partitioner == partitioner::explicit_only;
    if (produce.options.topic.empty() && !produce.is_json)
      throw CLI::ValidationError{"give a topic with -t"};
    if (produce.key_delimiter && (produce.is_json || produce.key_delimiter->empty()))
      throw CLI::ValidationError{"-K takes a delimiter that is not empty, and does not go with --format json"};
    if (!produce.is_json && !(produce.key_type + produce.value_type).empty())
      throw CLI::ValidationError{"--key-type and --value-type need --format json"};
  });
}

topic_partition parse_partition(const std::string& text) {
  const auto open = text.rfind('[');
  const auto number = open != std::string::npos && text.ends_with(']')
                          ? parse_integer(text.substr(open + 1, text.size() - open - 2)).value_or(-1)
                          : -1;
  if (text != "(shared)" && (number < 0 || number > INT32_MAX))
    throw CLI::ValidationError{"--partition", "'" + text + "' is not TOPIC[NUMBER]"};
  return number < 0 ? topic_partition{} : topic_partition{text.substr(0, open), static_cast<std::int32_t>(number)};
}

void add_checkpoints_options(CLI::App& app, checkpoints_command& command) {
  auto& wanted = command.wanted;
  const auto add_action = [&](checkpoints_action action, const char* name, const char* help) -> CLI::App& {
    auto& sub = *app.add_subcommand(name, help)->callback([&command, action] { command.action = action; });
    sub.add_option("--store", command.store, "An SQLite file, or a postgresql:// URL.")->required();
    sub.add_option("--region", command.region, "The region's name, if the store has several.");
    add_repeatable(sub, "--partition", "Only this one, as in orders[3].", [&wanted](const std::string& text) {
      wanted.partitions.push_back(parse_partition(text));
    })->type_name("<TOPIC[NUMBER]>");
    return sub;
  };
  const auto take_number = [&wanted](std::int64_t number) { wanted.number = static_cast<std::uint64_t>(number); };
  app.require_subcommand(1);
  add_action(checkpoints_action::list, "list", "Print the checkpoints that are kept.");
  add_number(add_action(checkpoints_action::show, "show", "Print the state, one JSON object for each key."),
             "--checkpoint", "Its number; the last if absent.", 1, INT64_MAX, take_number);
  auto& rewind = add_action(checkpoints_action::rewind, "rewind", "Make an earlier checkpoint the last, and print it.");
  add_number(rewind, "--to", "The checkpoint's number.", 1, INT64_MAX, take_number);
  rewind
      .add_option_function<std::string>(
          "--time", [&wanted](const std::string& text) { wanted.time = or_throw("--time", parse_time(text)); },
          "The last checkpoint at or before this time.")
      ->type_name("<MS|ISO8601>");
  add_number(rewind, "--offset", "Go on at this offset of one partition, with that checkpoint's state.", 0, INT64_MAX,
             [&wanted](std::int64_t next) { wanted.next = offset{next}; });
  app.callback([&rewind, &wanted] {
    if (rewind.parsed() && !wanted.number && !wanted.time && !wanted.next)
      throw CLI::ValidationError{"say where to rewind to, with --to, --time or --offset"};
  });
}

void add_output_options(CLI::App& app, consume_command& consume) {
  const arguments types{field_types.begin(), field_types.end()};
  app.add_option("--key-type", consume.key_type, "The type of keys: what key.deserializer says, or else string.")
      ->check(CLI::IsMember{types});
  app.add_option("--value-type", consume.value_type,
                 "The type of values: what value.deserializer says, or else string.")
      ->check(CLI::IsMember{types});
  static const std::map<std::string, output_format> formats{
      {"json", output_format::json}, {"value", output_format::value}, {"none", output_format::none}};
  app.add_option_function<std::string>(
         "--format", [&consume](const std::string& name) { consume.format = formats.at(name); },
         "One JSON object a line (the default), values only, or only a closing summary.")
      ->check(CLI::IsMember{formats});
  add_repeatable(app, "--rename", "Give a JSON field another name.", [&consume](const std::string& pair) {
    const auto equals = pair.find('=');
    if (equals == std::string::npos)
      throw CLI::ValidationError{"--rename", "'" + pair + "' is not FIELD=NAME"};
    consume.renames[pair.substr(0, equals)] = pair.substr(equals + 1);
  })->type_name("<FIELD=NAME>");
  add_number(app, "-c,--count", "Stop after this many records, and commit exactly those.", 1, INT64_MAX,
             [&consume](std::int64_t count) { consume.count = count; });
  add_claims(app, consume.options.interceptors, check_out,
             "Put back the values that weir produce --claim-dir has left here.");
}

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
  add_table(*consume_app, option_table(), consume.options);
  add_output_options(*consume_app, consume);
  add_control_options(*consume_app, consume);
  add_metrics_options(*consume_app, consume);

  produce_command produce;
  auto* produce_app =
      app.add_subcommand("produce", "Send the lines of standard input, or the files of a directory, to Kafka.");
  add_table(*produce_app, producer_option_table(), produce.options);
  add_input_options(*produce_app, produce);

  redrive_command redrive;
  auto* redrive_app =
      app.add_subcommand("redrive", "Send the records of a dead-letter topic back to where they came from.");
  add_table(*redrive_app, option_table(), redrive.options,
            {"brokers", "topics", "group_id", "broker_timeout", "properties", "properties_file", "secrets_dir",
             "application_dir"});

  checkpoints_command stored;
  auto* checkpoints_app = app.add_subcommand("checkpoints", "List, show or rewind the checkpoints of a region.");
  add_checkpoints_options(*checkpoints_app, stored);

  ctl_command ctl;
  auto* ctl_app = app.add_subcommand("ctl", "Send a command to a running weir consume, and print the reply.");
  add_ctl_options(*ctl_app, ctl);

  top_command top;
  auto* top_app = app.add_subcommand("top", "Show a running consumer live.");
  add_top_options(*top_app, top);

  check_command check;
  auto* check_app =
      app.add_subcommand("check", "Print the effective settings, then connect and explain what is wrong.");
  add_table(*check_app, option_table(), check.options);
  check_app->add_flag("--offline", check.offline, "Do not connect.");

  brokers_command brokers;
  auto* brokers_app = app.add_subcommand("brokers", "Print the live brokers, as -b and updateBrokers take them.");
  add_table(*brokers_app, option_table(), brokers.options,
            {"brokers", "broker_timeout", "properties", "properties_file", "secrets_dir", "application_dir"});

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
  const auto& reads = consume.options;
  consume.options.control_input =
      consume.control_stdin || (consume.control_listen && reads.topics.empty() && reads.pattern.empty() &&
                                reads.priorities.empty() && reads.bucket.empty());
  if (consume_app->parsed())
    return consume;
  if (produce_app->parsed())
    return produce;
  if (redrive_app->parsed())
    return redrive;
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
    return print_command{options_as_markdown()};
  return demo;
}

} // namespace weir::cli
