// SPDX-License-Identifier: Apache-2.0
#include "field.hpp"
#include "flags.hpp"

#include <weir/config/claim_check.hpp>

namespace weir::cli {

namespace {

void add_control_options(CLI::App& app, consume_command& consume) {
  app.add_flag("--control-stdin", consume.control_stdin,
               "Take commands from standard input, one JSON document a line, and read nothing until one adds topics or "
               "partitions. Replies go to standard error.");
  auto* listen = app.add_option("--control-listen", consume.control_listen,
                                "Take commands from weir ctl. Beyond loopback, this needs mutual TLS.")
                     ->type_name("<[HOST:]PORT>");
  add_tls_flags(app, consume.control_tls);
  add_repeatable(app, "--control-allow",
                 "Take commands from the certificate with this common name. It may be repeated.",
                 [&consume](const std::string& name) { consume.control_allow.push_back(name); })
      ->type_name("<a name>")
      ->needs(listen);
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
  app.add_option_function<std::string>(
         "--claim-dir",
         [&consume](const std::string& path) { consume.options.interceptors.push_back(check_out(path)); },
         "Put back the values that weir produce --claim-dir has left here.")
      ->check(CLI::ExistingDirectory);
  app.add_flag_callback(
         "--keep-claims", [&consume] { consume.options.interceptors.emplace_back(keep_claims{}); },
         "Print claim-checked records as Kafka has them, with the reference and without the value.")
      ->excludes("--claim-dir");
}

} // namespace

void add_flags(CLI::App& app, consume_command& consume) {
  add_table(app, detail::option_table(), consume.options);
  app.add_flag("--no-group", consume.no_group, "Read without a group, although the properties name one.")
      ->excludes("--group", "--static-member");
  add_output_options(app, consume);
  add_control_options(app, consume);
  add_metrics_options(app, consume);
  app.callback([&consume] {
    auto& options = consume.options;
    options.control_input =
        consume.control_stdin || (consume.control_listen && !options.until_end && options.bucket.empty() &&
                                  options.start_position != start_position::offset);
  });
}

} // namespace weir::cli
