// SPDX-License-Identifier: Apache-2.0
#include "field.hpp"
#include "flags.hpp"

namespace weir::cli {

namespace {

topic_partition parse_partition(const std::string& text) {
  const auto found = to_partition(text);
  if (!found && text != "(shared)")
    throw CLI::ValidationError{"--partition", "'" + text + "' is not TOPIC[NUMBER]"};
  return found.value_or(topic_partition{});
}

} // namespace

void add_flags(CLI::App& app, checkpoints_command& command) {
  auto& wanted = command.wanted;
  const auto add_action = [&](checkpoints_action action, const char* name, const char* help) -> CLI::App& {
    auto& sub = *app.add_subcommand(name, help)->callback([&command, action] { command.action = action; });
    sub.add_option("--store", command.store, "An SQLite file, or a postgresql:// URL.")->required();
    sub.add_option("--region", command.region, "The region's name, if the store has several.");
    if (action > checkpoints_action::rewind)
      return sub;
    add_repeatable(sub, "--partition", "Only this one, as in orders[3].", [&wanted](const std::string& text) {
      wanted.partitions.push_back(parse_partition(text));
    })->type_name("<TOPIC[NUMBER]>");
    return sub;
  };
  const auto take_number = [&wanted](std::int64_t number) { wanted.number = static_cast<std::uint64_t>(number); };
  app.require_subcommand(1);
  add_action(checkpoints_action::list, "list", "Print the checkpoints that are kept.");
  auto& show = add_action(checkpoints_action::show, "show", "Print the state, one JSON object for each key.");
  add_number(show, "--checkpoint", "Its number; the last if absent.", 1, INT64_MAX, take_number);
  show.add_option("--key-type", command.key_type, "The type of keys; string if absent.")
      ->check(CLI::IsMember{arguments{field_types.begin(), field_types.end()}});
  auto& rewind = add_action(checkpoints_action::rewind, "rewind", "Make an earlier checkpoint the last, and print it.");
  add_number(rewind, "--to", "The checkpoint's number.", 1, INT64_MAX, take_number);
  rewind
      .add_option_function<std::string>(
          "--time", [&wanted](const std::string& text) { wanted.time = or_throw("--time", parse_time(text)); },
          "The last checkpoint at or before this time.")
      ->type_name("<MS|ISO8601>");
  add_number(rewind, "--offset", "Go on at this offset of one partition, with that checkpoint's state.", 0, INT64_MAX,
             [&wanted](std::int64_t next) { wanted.next = offset{next}; });
  rewind.add_option("--topic", command.topic, "All partitions of this topic.")->excludes("--partition");
  auto& accept = add_action(checkpoints_action::accept, "accept",
                            "Let a region with state per key go on after partitions were added.");
  accept.add_option("--topic", command.topic, "The topic that has grown.")->required();
  add_number(accept, "--partitions", "How many it has.", 1, INT32_MAX, [&command](std::int64_t count) {
    command.partition_count = static_cast<std::int32_t>(count);
  })->required();
  auto& rename = add_action(checkpoints_action::rename_stage, "rename-stage", "Keep a stage's state under a new name.");
  rename.add_option("--stage", command.stage, "The name that it has.")->required();
  rename.add_option("--to", command.new_name, "The name that it gets.")->required();
  add_action(checkpoints_action::remove_stage, "remove-stage", "Delete a stage's state, for good.")
      .add_option("--stage", command.stage, "Its name.")
      ->required();
  auto& backup = add_action(checkpoints_action::backup, "backup", "Copy a region into another store, while it runs.");
  backup.add_option("--to", command.backup, "An SQLite file, which is created, or a postgresql:// URL.")->required();
  backup.add_flag("--replace", command.replaces, "Replace an earlier backup of the region there.");
  auto& restore = add_action(checkpoints_action::restore, "restore", "Copy a region from a backup into the store.");
  restore.add_option("--from", command.backup, "An SQLite file, or a postgresql:// URL.")->required();
  restore.add_flag("--replace", command.replaces, "Replace what the store has of the region.");
  app.callback([&rewind, &wanted] {
    if (rewind.parsed() && !wanted.number && !wanted.time && !wanted.next)
      throw CLI::ValidationError{"say where to rewind to, with --to, --time or --offset"};
  });
}

} // namespace weir::cli
