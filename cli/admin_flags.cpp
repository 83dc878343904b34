// SPDX-License-Identifier: Apache-2.0
// The flags of `weir groups` and `weir topics`.
#include "flags.hpp"
#include "listing_flags.hpp"
#include "time_flag.hpp"

#include <utf8cpp/utf8.h>

namespace weir::cli {

namespace {

/// Adds an action with the flags that all have. Its own come first in the help, so `add_own` declares them.
template <class Command>
void add_admin_action(CLI::App& app, Command& command, decltype(Command::action) action, const char* name,
                      const char* help, const std::function<void(CLI::App&)>& add_own) {
  auto& sub = *app.add_subcommand(name, help);
  sub.preparse_callback([&command, action](std::size_t) { command.action = action; });
  add_own(sub);
  add_format_flag(sub, command.format);
  add_connection_flags(sub, command.options);
  sub.get_option("--property")->expected(1)->allow_extra_args(false); // It would swallow a name that follows it.
}

/// Kafka's requests have no room for a longer name. It answers one that is not UTF-8 under another name, at which
/// librdkafka aborts.
CLI::Option* add_names(CLI::App& app, const std::string& flags, const std::string& help, std::size_t max_size,
                       std::function<void(const std::string&)> take) {
  const auto check = [flag = flags.substr(flags.find("--")), max_size,
                      take = std::move(take)](const std::string& name) {
    if (name.empty() || name.size() > max_size || !utf8::is_valid(name))
      throw CLI::ValidationError{flag, "a name has 1 to " + std::to_string(max_size) + " bytes of UTF-8"};
    take(name);
  };
  return add_repeatable(app, flags, help, check)->type_name("<a name>");
}

CLI::Option* add_group_name(CLI::App& app, groups_command& command, const std::string& help) {
  return add_names(app, "group,-G,--group", help, INT16_MAX,
                   [&command](const std::string& name) { command.groups.push_back(name); })
      ->required();
}

CLI::Option* add_topic_names(CLI::App& app, const std::string& flags, const std::string& help,
                             std::set<std::string>& topics) {
  return add_names(app, flags, help, 249, [&topics](const std::string& name) { topics.insert(name); });
}

void take_several(CLI::Option* names) {
  names->expected(1, CLI::detail::expected_max_vector_size)->allow_extra_args();
}

void add_describe_flags(CLI::App& app, groups_command& command) {
  add_group_name(app, command, "The group.")->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  add_topic_names(app, "-t,--topic", "Only this topic. It may be repeated.", command.scope.topics);
  app.add_flag_callback(
      "--no-age", [&command] { command.finds_ages = false; },
      "Fetch no records. The ages need the first waiting batch of each partition, and Read on its topic.");
  auto* watch = app.add_flag("-w,--watch", command.watches,
                             "Refresh the view, with rates and the time to catch up. At a terminal, q ends it.");
  add_duration(app, "--interval", "The time between two views; 2s if absent.",
               [&command](std::chrono::milliseconds time) { command.interval = time; })
      ->needs(watch);
  add_number(app, "-c,--count", "Print this many views one below the other, and end.", 1, INT32_MAX,
             [&command](std::int64_t count) { command.views = count; })
      ->needs(watch);
}

void add_reset_flags(CLI::App& app, groups_command& command) {
  using place = detail::reset_target::place;
  add_group_name(app, command, "The group.")->multi_option_policy(CLI::MultiOptionPolicy::Throw);
  const auto aim = [&command](place kind, std::int64_t number = 0) { command.target = {kind, number}; };
  const std::array targets{
      app.add_flag_callback(
          "--to-beginning", [aim] { aim(place::beginning); }, "To the first offset of each log."),
      app.add_flag_callback(
          "--to-end", [aim] { aim(place::end); }, "To the end of each log, past all that waits."),
      add_time(app, "--to-time", "To the first record at or after this time, or to the end if there is none.",
               [aim](timestamp time) { aim(place::time, time.time_since_epoch().count()); }),
      add_number(app, "--to-offset", "To this offset.", 0, INT64_MAX,
                 [aim](std::int64_t number) { aim(place::offset, number); }),
      add_number(app, "--shift-by", "Forwards by this many offsets, or backwards if the number is negative.",
                 -INT64_MAX, INT64_MAX, [aim](std::int64_t number) { aim(place::shift, number); })
          ->type_name("<a number>")};
  auto* topic = add_topic_names(
      app, "-t,--topic", "All partitions of this topic. It may be repeated. If absent, those that have a commit.",
      command.scope.topics);
  const auto take_partition = [&command](const std::string& text) {
    const auto number = parse_integer(text).value_or(-1);
    if (number < 0 || number > INT32_MAX)
      throw CLI::ValidationError{"--partition", "'" + text + "' is not a partition's number"};
    command.scope.partitions.insert(static_cast<std::int32_t>(number));
  };
  add_repeatable(app, "-p,--partition", "Only this partition of the topics. It may be repeated.", take_partition)
      ->type_name("<0 or more>")
      ->needs(topic);
  app.add_flag("--execute", command.executes, "Reset the group. Without this, only the plan is shown.");
  app.callback([targets] {
    if (std::ranges::count_if(targets, [](const CLI::Option* flag) { return flag->count() > 0; }) != 1)
      throw CLI::ValidationError{"give one of --to-beginning, --to-end, --to-time, --to-offset and --shift-by"};
  });
}

void add_create_flags(CLI::App& app, topics_command& command) {
  auto& wanted = command.wanted;
  take_several(add_topic_names(app, "topic,-t,--topic", "The topics.", command.topics)->required());
  add_number(app, "-p,--partitions", "How many partitions; the brokers' default if absent.", 1, 100'000,
             [&wanted](std::int64_t count) { wanted.partitions = static_cast<std::int32_t>(count); });
  add_number(app, "-r,--replication-factor", "How many replicas of each; the brokers' default if absent.", 1, 10'000,
             [&wanted](std::int64_t count) { wanted.replicas = static_cast<std::int32_t>(count); });
  add_repeatable(app, "-c,--config", "A setting of the topic. It may be repeated.", [&wanted](const std::string& pair) {
    const auto equals = pair.find('=');
    if (equals == std::string::npos || equals == 0)
      throw CLI::ValidationError{"--config", "'" + pair + "' is not NAME=VALUE"};
    wanted.config[pair.substr(0, equals)] = pair.substr(equals + 1);
  })->type_name("<NAME=VALUE>");
  app.add_flag("--if-not-exists", command.may_exist, "Leave a topic that exists as it is, and succeed.");
}

} // namespace

void add_flags(CLI::App& app, groups_command& groups) {
  using enum groups_action;
  app.require_subcommand(0, 1);
  add_admin_action(app, groups, list, "list", "Print each group's state, members, lag and topics.", [](CLI::App&) {});
  add_admin_action(app, groups, describe, "describe",
                   "Print each partition's commit, end, lag and owner, and the age of its oldest waiting record.",
                   [&groups](CLI::App& sub) { add_describe_flags(sub, groups); });
  add_admin_action(app, groups, reset, "reset", "Plan to move a stopped group's commits, and with --execute do it.",
                   [&groups](CLI::App& sub) { add_reset_flags(sub, groups); });
  add_admin_action(app, groups, remove, "delete", "Delete stopped groups, with their commits.",
                   [&groups](CLI::App& sub) {
                     take_several(add_group_name(sub, groups, "The groups."));
                     sub.add_flag("--force", groups.is_forced, "Delete the group of a region too.");
                   });
}

void add_flags(CLI::App& app, topics_command& topics) {
  using enum topics_action;
  app.require_subcommand(0, 1);
  add_admin_action(app, topics, list, "list",
                   "Print each topic's partitions and replicas, and how many are in trouble.", [](CLI::App&) {});
  add_admin_action(app, topics, describe, "describe",
                   "Print each partition's leader, replicas and offsets, and the settings that are not the default.",
                   [&topics](CLI::App& sub) {
                     take_several(add_topic_names(sub, "topic,-t,--topic", "The topics.", topics.topics)->required());
                   });
  add_admin_action(app, topics, create, "create", "Create topics, and wait until they can be used.",
                   [&topics](CLI::App& sub) { add_create_flags(sub, topics); });
}

} // namespace weir::cli
