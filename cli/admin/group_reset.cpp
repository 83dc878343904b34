// SPDX-License-Identifier: Apache-2.0
// `weir groups reset`.
#include "../output.hpp"
#include "actions.hpp"

#include <weir/protocol/detail/timed/task_group.hpp>

#include <spdlog/fmt/fmt.h>

#include <iostream>
#include <ranges>

namespace weir::cli {

namespace {

listing list_moves(const detail::reset_plan& plan, bool is_executed) {
  listing listed{{{"group", ""},
                  {"topic", "TOPIC"},
                  {"partition", "PART"},
                  {"commit", "COMMIT"},
                  {"newCommit", "NEW COMMIT"},
                  {"shift", "SHIFT"},
                  {"newLag", "NEW LAG"},
                  {"clamped", ""},
                  {"doneForgotten", ""},
                  {"executed", ""}}};
  for (const auto& [source, move] : plan.moves) {
    const auto to = move.to.position;
    const auto shift =
        move.from == no_offset
            ? cell{}
            : cell::number(to - move.from).shown_as(fmt::format("{}{}", to > move.from ? "+" : "", to - move.from));
    listed.rows.push_back({cell::text(plan.group.name), cell::text(source.topic), cell::number(source.partition),
                           cell::number(move.from), cell::number(to), shift, cell::number(move.end - to),
                           cell::flag(move.is_clamped), cell::number(move.forgotten), cell::flag(is_executed)});
  }
  return listed;
}

/// Says what the plan means for the records.
std::vector<std::string> consequences(const detail::reset_plan& plan) {
  std::int64_t skipped = 0;
  std::int64_t repeated = 0;
  std::int64_t forgotten = 0;
  std::int64_t redriven = 0;
  std::int64_t still_done = 0;
  partition_list clamped;
  for (const auto& [source, move] : plan.moves) {
    const auto shift = move.from == no_offset ? 0 : move.to.position - move.from;
    (shift > 0 ? skipped : repeated) += std::abs(shift);
    (move.is_redrives ? redriven : forgotten) += move.forgotten;
    still_done += move.still_done;
    if (move.is_clamped)
      clamped.push_back(source);
  }
  std::vector<std::string> lines;
  if (!plan.group.exists())
    lines.push_back(fmt::format("The group '{}' does not exist, and the reset creates it.", plan.group.name));
  if (!clamped.empty())
    lines.push_back(to_string(clamped) + ": the target is outside the log, so the nearest end stands for it.");
  if (skipped + repeated > 0)
    lines.push_back(fmt::format("The group skips {}, and reads {} again.", count_of(skipped, "offset"), repeated));
  if (forgotten > 0)
    lines.push_back(fmt::format("A pool had got past {} beyond the commits, and handles their records again.",
                                count_of(forgotten, "offset")));
  if (redriven > 0)
    lines.push_back(fmt::format("The group forgets which letters weir redrive has sent from {} beyond the commits, so "
                                "the next run sends them again. A shift forwards does not forget them.",
                                count_of(redriven, "offset")));
  if (still_done > 0)
    lines.push_back(
        fmt::format("A pool has got past {} beyond the new commits, and does not repeat what it has done there.",
                    count_of(still_done, "offset")));
  if (plan.group.described.is_simple && !plan.group.commits.empty())
    lines.emplace_back("Kafka does not know of consumers that assign partitions by hand. One that runs may overwrite "
                       "the reset, so stop it first.");
  return lines;
}

expected<void> print_plan(const detail::reset_plan& plan, listing_format format, bool is_executed) {
  auto lines = consequences(plan);
  lines.emplace_back(is_executed ? "The group is reset." : "Nothing has changed. To reset the group, add --execute.");
  if (format == listing_format::json) {
    for (const auto& line : lines)
      std::cerr << printable(line) << '\n';
    return print(list_moves(plan, is_executed), format);
  }
  auto text = to_table(list_moves(plan, is_executed), output_width()) + '\n';
  for (const auto& line : lines)
    text += wrap_line(line, output_width());
  return print(text);
}

/// An error has one line, so several commands go before it.
error refuse_region(const detail::reset_plan& plan) {
  const bool has_rekey =
      std::ranges::any_of(plan.group.commits | std::views::keys, detail::is_rekey_topic, &topic_partition::topic);
  const auto* const by_time = has_rekey ? "" : " To take its state back too, give weir checkpoints rewind a --time.";
  if (detail::is_against_time(plan))
    return {errc::client_failed,
            fmt::format(
                "the group '{}' belongs to a region with time, whose offsets do not go back by themselves.{} "
                "For the commands that skip records, name its inputs with -t, and a later target. To start anew, {}",
                plan.group.name, by_time, detail::new_name_advice)};
  const auto commands = detail::rewind_commands(plan);
  if (commands.size() > 1)
    for (const auto& line : commands)
      std::cerr << printable(line) << '\n';
  return {errc::client_failed,
          fmt::format("the group '{}' belongs to a region, which takes its offsets from its checkpoints, so a reset "
                      "would not move it.{} To keep "
                      "the state and move only the offsets, put the region's store for STORE in {}",
                      plan.group.name, by_time,
                      commands.size() == 1 ? "this: " + commands.front()
                                           : fmt::format("the {} commands above", commands.size()))};
}

} // namespace

expected<void> reset_group(detail::kafka::admin& admin, const groups_command& command) {
  const auto plan = detail::plan_reset(admin, command.groups.front(), command.scope, command.target);
  if (!plan)
    return fail(plan.error());
  if (plan->group.is_regions())
    return fail(refuse_region(*plan));
  return detail::require_stopped(admin, plan->group, "reset")
      .and_then([&] { return command.executes ? detail::carry_out(admin, *plan) : expected<void>{}; })
      .and_then([&] { return print_plan(*plan, command.format, command.executes); });
}

} // namespace weir::cli
