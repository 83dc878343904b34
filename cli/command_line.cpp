// SPDX-License-Identifier: Apache-2.0
#include "command_line.hpp"

#include "field.hpp"

#include <weir/config/option_table.hpp>
#include <weir/config/values.hpp>

#include <CLI/CLI.hpp>

namespace weir::cli {

namespace {

using arguments = std::vector<std::string>;

/// CLI11 puts the flag's name before the message.
template <class T>
T or_throw(const std::string& flag, const expected<T>& result) {
  if (!result)
    throw CLI::ValidationError{flag, result.error().message};
  if constexpr (!std::is_void_v<T>)
    return *result;
}

/// CLI11's own conversion to a vector would take `[a-z]` for a list, so this hands over the arguments as they are.
CLI::Option* add_repeatable(CLI::App& app, const std::string& flags, const std::string& help,
                            std::function<void(const std::string&)> take) {
  return app
      .add_option(
          flags,
          [take = std::move(take)](const arguments& values) {
            std::ranges::for_each(values, take);
            return true;
          },
          help)
      ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll);
}

void add_consumer_option(CLI::App& app, const option& entry, consumer_options& options) {
  const std::string flags{entry.flags};
  const auto& binding = entry.binding;
  const auto take = [&binding, &options, flag = flags.substr(flags.find("--"))](const std::string& text) {
    or_throw(flag, binding.parse(options, text));
    if (binding.check)
      or_throw(flag, binding.check(options));
  };
  const std::string help{entry.help};
  if (binding.form == option_form::toggle && binding.default_text == "false") {
    app.add_flag_callback(flags, [take] { take("true"); }, help);
    return;
  }
  auto* added = add_repeatable(app, flags, help, take);
  added->type_name('<' + binding.values + '>')->default_str(binding.default_text);
  if (binding.form == option_form::list)
    added->expected(1, CLI::detail::expected_max_vector_size)->allow_extra_args();
  else
    added->multi_option_policy(CLI::MultiOptionPolicy::Throw);
}

/// With no `names`, it adds all.
void add_consumer_options(CLI::App& app, consumer_options& options, const std::set<std::string_view>& names = {}) {
  for (const auto& entry : option_table())
    if (!entry.flags.empty() && (names.empty() || names.contains(entry.name)))
      add_consumer_option(app, entry, options);
}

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
  app.add_option_function<std::string>(
         "--timeout",
         [&ctl](const std::string& text) {
           ctl.timeout = or_throw("--timeout", parse_duration(text));
           if (ctl.timeout <= std::chrono::milliseconds::zero() || ctl.timeout > std::chrono::days{3650})
             throw CLI::ValidationError{"--timeout", text + " is out of range; it takes 1ms to 3650d"};
         },
         "The longest wait for a reply; 2m if absent.")
      ->type_name("<a duration>");
  add_tls_options(app, ctl.tls);
  app.footer("Actions: add, remove, pause, resume, seek, replay, rate-limit, commit, status, brokers, update-brokers, "
             "update-credentials, stop.\n"
             "Example: weir ctl 7100 seek topic=orders partition=0 offset=beginning");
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
  app.add_option_function<std::string>(
         "-c,--count",
         [&consume](const std::string& text) {
           consume.count = or_throw("--count", parse_integer(text));
           if (consume.count < 1)
             throw CLI::ValidationError{"--count", text + " is out of range; it takes 1 or more"};
         },
         "Stop after this many records, and commit exactly those.")
      ->type_name("<1 or more>");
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
  add_consumer_options(*consume_app, consume.options);
  add_output_options(*consume_app, consume);
  add_control_options(*consume_app, consume);

  ctl_command ctl;
  auto* ctl_app = app.add_subcommand("ctl", "Send a command to a running weir consume, and print the reply.");
  add_ctl_options(*ctl_app, ctl);

  check_command check;
  auto* check_app =
      app.add_subcommand("check", "Print the effective settings, then connect and explain what is wrong.");
  add_consumer_options(*check_app, check.options);
  check_app->add_flag("--offline", check.offline, "Do not connect.");

  brokers_command brokers;
  auto* brokers_app = app.add_subcommand("brokers", "Print the live brokers, as -b and updateBrokers take them.");
  add_consumer_options(
      *brokers_app, brokers.options,
      {"brokers", "broker_timeout", "properties", "properties_file", "secrets_dir", "application_dir"});

  demo_command demo;
  auto* demo_app = app.add_subcommand("demo", "Show records flowing, and backpressure. It needs no broker.");
  demo_app->add_option("-b,--brokers", demo.brokers, "Use a scratch topic on this Kafka, not a mock cluster.");
  const auto* options_app = app.add_subcommand("options", "Print the table of consumer options, as Markdown.");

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
    return fail(errc::invalid_option, "give a command: consume, ctl, check, brokers, demo or options; see weir --help");
  if (app.remaining_size(true) > 0)
    return fail(report_extras(app.remaining(true), app.get_subcommands().front()->get_name()));
  consume.options.control_input = consume.control_stdin || (consume.control_listen && consume.options.topics.empty() &&
                                                            consume.options.pattern.empty());
  if (consume_app->parsed())
    return consume;
  if (ctl_app->parsed())
    return ctl;
  if (check_app->parsed())
    return check;
  if (brokers_app->parsed())
    return brokers;
  if (options_app->parsed())
    return print_command{options_as_markdown()};
  return demo;
}

} // namespace weir::cli
