// SPDX-License-Identifier: Apache-2.0
#include "field.hpp"
#include "schema_flags.hpp"

#include <weir/config/claim_check.hpp>

namespace weir::cli {

namespace {

void add_line_options(CLI::App& app, produce_command& produce) {
  const arguments types{field_types.begin(), field_types.end()};
  add_number(app, "-p,--partition", "Send all lines to this partition.", 0, INT32_MAX,
             [&produce](std::int64_t number) { produce.partition = static_cast<std::int32_t>(number); });
  app.add_option_function<std::string>(
         "--format",
         [&produce](const std::string& name) {
           produce.format = name == "json" ? input_format::json : input_format::value;
         },
         "Each line is a value (the default), or a JSON object as weir consume prints it.")
      ->check(CLI::IsMember{{"value", "json"}});
  app.add_option_function<std::string>(
      "-K,--key-delimiter",
      [&produce](const std::string& text) { produce.key_delimiter = text == "\\t" ? "\t" : text; },
      "What stands before this in a line is the key; \\t is a tab. A line without it has no key.");
  app.add_option("--key-type", produce.key_type,
                 "The type of keys: what key.serializer or key.deserializer says, or else string.")
      ->check(CLI::IsMember{types});
  app.add_option("--value-type", produce.value_type,
                 "The type of values: what value.serializer or value.deserializer says, or else string.")
      ->check(CLI::IsMember{types});
  add_schema_flags(app, "key", produce.key_schema);
  add_schema_flags(app, "value", produce.value_schema);
}

/// A schema implies the type `registry`.
void take_schema_choice(const std::string& part, const schema_choice& choice, std::string& type) {
  if (!choice.is_given())
    return;
  if (!type.empty() && type != "registry")
    throw CLI::ValidationError{"a subject, schema or message does not go with --" + part + "-type " + type};
  type = "registry";
}

void add_directory_options(CLI::App& app, directory_options& files) {
  auto* directory =
      app.add_option("--directory", files.directory,
                     "Send each whole file in here as one record, with its name as the key, and then remove it.")
          ->check(CLI::ExistingDirectory)
          ->excludes("--partition", "--format", "--key-delimiter", "--key-type", "--value-type", "--key-subject",
                     "--key-schema", "--key-message", "--value-subject", "--value-schema", "--value-message");
  app.add_option("--move-to", files.move_to, "Move the files here, and do not remove them.")
      ->check(CLI::ExistingDirectory)
      ->needs(directory);
  app.add_flag("--assume-whole", files.assume_whole,
               "Take each file without a temporary name as whole, for writers that rename a file once it is written.")
      ->needs(directory);
  add_duration(app, "--quiet-time",
               "Where nothing else tells, guess that a file is whole once it has not changed for this long. It needs "
               "--move-to.",
               [&files](std::chrono::milliseconds time) { files.quiet_time = time; })
      ->needs(directory);
  app.add_flag("-e,--until-end", files.until_end, "End when no file is left.")->needs(directory);
}

} // namespace

void add_flags(CLI::App& app, produce_command& produce) {
  add_table(app, detail::producer_option_table(), produce.options);
  add_line_options(app, produce);
  add_directory_options(app, produce.files);
  app.add_option_function<std::string>(
         "--claim-dir", [&produce](const std::string& path) { produce.options.interceptors.push_back(check_in(path)); },
         "Leave each value of more than 500 kB here, and send a reference.")
      ->check(CLI::ExistingDirectory);
  app.callback([&app, &produce] {
    const bool is_json = produce.format == input_format::json;
    take_schema_choice("key", produce.key_schema, produce.key_type);
    take_schema_choice("value", produce.value_schema, produce.value_type);
    if (app.count("--partitioner") > 0)
      produce.named_partition =
          produce.options.partitioner == partitioner::explicit_only ? named_partition::kept : named_partition::ignored;
    if (produce.options.topic.empty() && !is_json)
      throw CLI::ValidationError{"give a topic with -t"};
    if (produce.key_delimiter && (is_json || produce.key_delimiter->empty()))
      throw CLI::ValidationError{"-K takes a delimiter that is not empty, and does not go with --format json"};
    if (!produce.key_type.empty() && !is_json && !produce.key_delimiter)
      throw CLI::ValidationError{"--key-type needs -K or --format json, since a line has no key otherwise"};
  });
}

} // namespace weir::cli
