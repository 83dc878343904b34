// SPDX-License-Identifier: Apache-2.0
#include "listing_flags.hpp"
#include "time_flag.hpp"

#include <weir/config/detail/combinations.hpp>

namespace weir::cli {

namespace {

std::string parse_letter_address(const std::string& flag, std::string_view text) {
  const auto sign = std::min(text.rfind('@'), text.size());
  const auto source = to_partition(text.substr(0, sign));
  const auto at = parse_integer(text.substr(std::min(sign + 1, text.size()))).value_or(-1);
  if (!source || at < 0 || !detail::check_name(flag, source->topic))
    throw CLI::ValidationError{flag, "'" + std::string{text} + "' is not TOPIC[NUMBER]@OFFSET"};
  return detail::letter_address(*source, offset{at});
}

void add_choice_flags(CLI::App& app, detail::letter_choice& choice) {
  add_repeatable(app, "--reason",
                 "Only letters whose reason contains this text, where # stands for any number. It may be repeated.",
                 [&choice](const std::string& text) {
                   if (std::string quoted; text.empty() || !detail::append_json_string(quoted, text))
                     throw CLI::ValidationError{"--reason", "the text is empty, or is not UTF-8"};
                   choice.reasons.insert(text);
                 })
      ->type_name("<text>");
  add_repeatable(app, "--source",
                 "Only letters from this topic, or this partition as in orders[3]. It may be repeated.",
                 [&choice](const std::string& text) {
                   const auto partition = to_partition(text);
                   or_throw("--source", detail::check_name("the topic", partition ? partition->topic : text));
                   choice.sources.insert(partition ? to_string(*partition) : text);
                 })
      ->type_name("<TOPIC or TOPIC[NUMBER]>");
  add_time(app, "--until", "Only letters that were written before this time.",
           [&choice](timestamp time) { choice.until = time; });
}

void check_times(const detail::letter_choice& choice) {
  if (choice.since && choice.until && *choice.until <= *choice.since)
    throw CLI::ValidationError{"--until is not after --since, so no letter can be chosen"};
}

} // namespace

void add_flags(CLI::App& app, redrive_command& redrive) {
  auto& request = redrive.request;
  add_connection_flags(app, redrive.options, {"topics", "group_id"});
  app.get_option("--group")->description(
      "The group that notes which letters were sent back; weir-redrive if absent. Do not give a service's group.");
  auto* beginning = app.add_flag("--from-beginning", request.from_beginning,
                                 "Where the group has no commit, as in its first run, start at the first letter.");
  add_time(app, "--since",
           "Only letters that were written at or after this time. The earlier ones wait. But where the group has no "
           "commit, and without --reason, --source, --letter and --until, they are passed over for good.",
           [&request](timestamp time) { request.choice.since = time; })
      ->excludes(beginning);
  add_choice_flags(app, request.choice);
  add_repeatable(
      app, "--letter", "Only this letter, as in orders-dead[0]@17. It may be repeated.",
      [&request](const std::string& text) { request.choice.letters.insert(parse_letter_address("--letter", text)); })
      ->type_name("<TOPIC[NUMBER]@OFFSET>");
  add_repeatable(app, "--skip", "Pass over this record for good, as in orders-dead[0]@17.",
                 [&request](const std::string& text) { request.skipped.insert(parse_letter_address("--skip", text)); })
      ->type_name("<TOPIC[NUMBER]@OFFSET>");
  app.add_flag("--skip-foreign", request.skips_foreign,
               "Pass over the records that are no dead letters of Weir's. Those that a choice leaves out still wait.");
  app.add_flag("--new-timestamps", redrive.renews_timestamps,
               "Give each record the present time, for a topic that would refuse or soon delete an old record.");
  auto* dry = app.add_flag("--dry-run", redrive.is_dry_run, "Show what would be sent, and change nothing.");
  add_format_flag(app, redrive.format)->needs(dry);
  app.callback([&request] {
    check_times(request.choice);
    if (request.choice == detail::letter_choice{.since = request.choice.since})
      request.sent_before = std::exchange(request.choice.since, std::nullopt);
    if (request.sent_before && *request.sent_before > detail::present_time())
      throw CLI::ValidationError{"--since lies in the future, so every letter would be passed over for good"};
  });
}

void add_flags(CLI::App& app, dead_letters_command& letters) {
  add_connection_flags(app, letters.options, {"topics"});
  auto* group = app.add_option("-G,--group", letters.options.group_id,
                               "The group of weir redrive, which knows what was sent back; weir-redrive if absent.")
                    ->type_name("<text>");
  app.add_flag("--no-group", letters.no_group, "Ask no group, and so do not show how many letters wait.")
      ->excludes(group);
  add_time(app, "--since", "Only letters that were written at or after this time.",
           [&letters](timestamp time) { letters.choice.since = time; });
  add_choice_flags(app, letters.choice);
  add_format_flag(app, letters.format);
  app.callback([&letters] { check_times(letters.choice); });
}

} // namespace weir::cli
