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

void add_output_options(CLI::App& app, consume_command& consume) {
  const arguments types{field_types.begin(), field_types.end()};
  app.add_option("--key-type", consume.key_type, "The type of keys.")
      ->check(CLI::IsMember{types})
      ->capture_default_str();
  app.add_option("--value-type", consume.value_type, "The type of values.")
      ->check(CLI::IsMember{types})
      ->capture_default_str();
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
error report_extras(const arguments& extras) {
  for (const auto& extra : extras)
    if (extra.starts_with('-'))
      return {errc::invalid_option, "unknown option " + extra.substr(0, extra.starts_with("--") ? extra.find('=') : 2) +
                                        "; see weir consume --help"};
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
  for (const auto& entry : option_table())
    if (!entry.flags.empty())
      add_consumer_option(*consume_app, entry, consume.options);
  add_output_options(*consume_app, consume);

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
    return fail(errc::invalid_option, "give a command: consume, demo or options; see weir --help");
  if (app.remaining_size(true) > 0)
    return fail(report_extras(app.remaining(true)));
  if (consume_app->parsed())
    return consume;
  if (options_app->parsed())
    return print_command{options_as_markdown()};
  return demo;
}

} // namespace weir::cli
