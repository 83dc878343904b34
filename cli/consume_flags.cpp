// SPDX-License-Identifier: Apache-2.0
#include "field.hpp"
#include "time_flag.hpp"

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

void choose_format(const std::string& text, consume_command& consume) {
  static const std::map<std::string, output_format> formats{
      {"json", output_format::json}, {"value", output_format::value}, {"none", output_format::none}};
  if (const auto named = formats.find(text); named != formats.end()) {
    consume.format = named->second;
    return;
  }
  if (text.find('%') == std::string::npos)
    throw CLI::ValidationError{"--format", "'" + text + R"(' is not json, value, none, or a string such as '%k %s\n')"};
  consume.format = output_format::string;
  consume.format_string = or_throw("--format", parse_record_format(text));
}

void add_time_options(CLI::App& app, consume_command& consume) {
  add_time(app, "--since", "Only records with this timestamp or a later one. Each partition starts at its first.",
           [&consume](timestamp time) {
             consume.filter.since = consume.options.start_time = time;
             consume.options.start_position = start_position::time;
           })
      ->excludes("--start-position", "--start-time");
  add_time(app, "--until",
           "Only records with an earlier timestamp. Since timestamps can be out of order, it reads to the present end, "
           "where --end-time stops sooner.",
           [&consume](timestamp time) {
             consume.filter.until = time;
             consume.options.until_end = true;
           });
}

void add_filter_options(CLI::App& app, consume_command& consume) {
  auto& filter = consume.filter;
  auto* key = add_repeatable(app, "--key", "Only records with this key. If it is repeated, with any of them.",
                             [&filter](const std::string& text) { filter.keys.push_back(text); })
                  ->type_name("<a key>");
  add_repeatable(app, "-H,--header", "Only records with this header. If it is repeated, with all of them.",
                 [&filter](const std::string& text) {
                   const auto equals = text.find('=');
                   filter.headers.push_back({text.substr(0, equals), std::nullopt});
                   if (equals != std::string::npos)
                     filter.headers.back().value = text.substr(equals + 1);
                 })
      ->type_name("<NAME[=VALUE]>");
  const auto refuse_empty = [](const std::string& text) { return text.empty() ? "the value is empty" : ""; };
  app.add_option("--text", filter.text, "Only records whose value contains this text.")
      ->type_name("<text>")
      ->check(refuse_empty);
  app.add_option("--grep", consume.expression, "Only records whose value has a match of this expression.")
      ->type_name("<an RE2 expression>")
      ->check(refuse_empty);
  app.add_flag("--key-partition")
      ->description("Read only the partitions to which Java's and librdkafka's producers send the key.")
      ->needs(key);
  static const std::map<std::string, key_partitioner> partitioners{
      {"murmur2", key_partitioner::murmur2}, {"crc32", key_partitioner::crc32}, {"fnv1a", key_partitioner::fnv1a}};
  app.add_option_function<std::string>(
         "--partitioner", [&consume](const std::string& name) { consume.partitioners = {partitioners.at(name)}; },
         "Read only the partition to which this partitioner sends the key: Java's, librdkafka's or Sarama's.")
      ->check(CLI::IsMember{arguments{"murmur2", "crc32", "fnv1a"}})
      ->needs(key);
}

void add_output_options(CLI::App& app, consume_command& consume) {
  const arguments types{field_types.begin(), field_types.end()};
  app.add_option("--key-type", consume.key_type, "The type of keys: what key.deserializer says, or else string.")
      ->check(CLI::IsMember{types});
  app.add_option("--value-type", consume.value_type,
                 "The type of values: what value.deserializer says, or else string.")
      ->check(CLI::IsMember{types});
  app.add_option_function<std::string>(
         "-f,--format", [&consume](const std::string& text) { choose_format(text, consume); },
         "One JSON object a line (the default), values only, only a closing summary, or a format string with kcat's "
         "letters: %t topic, %p partition, %o offset, %T timestamp, %k key, %s value, %K and %S their sizes, %h "
         "headers.")
      ->type_name("<json, value, none, or a format string>");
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
  add_time_options(app, consume);
  add_filter_options(app, consume);
  add_output_options(app, consume);
  add_control_options(app, consume);
  add_metrics_options(app, consume);
  app.callback([&app, &consume] {
    auto& options = consume.options;
    if (const auto& filter = consume.filter; filter.since && filter.until && *filter.until <= *filter.since)
      throw CLI::ValidationError{"--until is not after --since, so no record can be chosen"};
    if (app.count("--key-partition") > 0 && consume.partitioners.empty())
      consume.partitioners = {key_partitioner::murmur2, key_partitioner::crc32};
    options.until_end = options.until_end || options.end_time;
    options.control_input =
        consume.control_stdin || (consume.control_listen && !options.until_end && options.bucket.empty() &&
                                  options.start_position != start_position::offset);
  });
}

} // namespace weir::cli
