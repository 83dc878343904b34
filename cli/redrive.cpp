// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "letter_sender.hpp"
#include "letter_summary.hpp"
#include "node.hpp"
#include "output.hpp"

#include <weir/config/detail/connection_options.hpp>
#include <weir/runtime/admin/group_lookup.hpp>
#include <weir/runtime/consumer/poller_parts.hpp>
#include <weir/runtime/consumer/watched_group.hpp>
#include <weir/runtime/kafka/probe.hpp>

#include <caf/actor_system.hpp>
#include <spdlog/spdlog.h>

namespace weir::cli {

namespace {

using detail::redrive_plan;

offset_map positions_of(const redrive_plan& plan) {
  offset_map positions;
  for (const auto& [source, partition] : plan)
    positions[source] = partition.progress().position();
  return positions;
}

/// Kafka forgets an idle group's commits, so a missing commit does not prove that this is the first run.
expected<void> require_starts(const redrive_plan& plan, const std::string& group) {
  partition_list unstarted;
  for (const auto& [source, partition] : plan)
    if (partition.lacks_start())
      unstarted.push_back(source);
  if (unstarted.empty())
    return {};
  return fail(errc::invalid_option,
              fmt::format("the group '{}' has no commit that says where to start in {}, so this is its first run, or "
                          "Kafka has forgotten which letters were sent back; give --from-beginning to send them all, "
                          "or --since TIME to send those written since the last run",
                          group, to_string(unstarted)));
}

/// Joining would make a service's members rebalance. A redrive commits in its partitions as soon as it has them, which
/// tells it from other members. One that was killed stays a member for a while, and must not bar the next run.
expected<void> require_own_group(const detail::settings& options) {
  detail::kafka::admin admin{options};
  const auto group = detail::look_up_group(admin, options.group_id);
  if (!group)
    return fail(group.error());
  std::set<topic_partition> redriven;
  for (const auto& [source, stored] : group->commits)
    if (detail::redrive_progress::is_in(stored))
      redriven.insert(source);
  bool is_foreign = group->is_live() && redriven.empty();
  for (const auto& next : group->described.members.value_or(std::vector<detail::kafka::group_member>{}))
    for (const auto& source : next.partitions)
      is_foreign = is_foreign || !redriven.contains(source);
  if (!is_foreign)
    return {};
  return fail(errc::fenced, fmt::format("the group '{}' is in use by another program, which joining it would disturb; "
                                        "give -G a group that only weir redrive uses, or wait if that program is one",
                                        options.group_id));
}

/// Asks Kafka with a client that does not look for the group's coordinator.
auto ask_without_group(detail::settings options, const auto& ask) {
  options.has_group = false;
  return detail::kafka::probe(options, [&](const auto& cluster, const broker_list& /*live*/) { return ask(cluster); });
}

/// Plans a run without joining the group. With an empty `group`, no commit counts.
expected<redrive_plan> plan_from_outside(const detail::redrive_request& request, const detail::settings& options,
                                         const std::string& group) {
  return ask_without_group(options, [&](const detail::kafka::cluster& cluster) {
    return detail::list_letter_partitions(cluster, options.reads).and_then([&](const partition_list& sources) {
      return (group.empty() ? detail::commit_map{} : detail::peek_at_commits(options, group, sources))
          .and_then([&](const auto& commits) { return detail::plan_redrive(request, cluster, sources, commits); });
    });
  });
}

/// Joins the group, plans the run, and commits its start.
expected<redrive_plan> begin_redrive(const detail::redrive_request& request, const detail::settings& options,
                                     detail::redrive_group& group) {
  const auto cluster = group.cluster();
  const auto sources = detail::list_letter_partitions(cluster, options.reads);
  if (!sources)
    return fail(sources.error());
  const auto make_plan = [&] {
    return cluster.committed(*sources)
        .and_then([&](const auto& commits) { return detail::plan_redrive(request, cluster, *sources, commits); })
        .and_then([&](redrive_plan plan) { return require_starts(plan, options.group_id).map([&] { return plan; }); });
  };
  // The first plan only spares a run that is refused the joining. Another run may commit until this one has joined.
  auto plan = make_plan()
                  .and_then([&](const redrive_plan&) { return require_own_group(options); })
                  .and_then([&] { return group.join(*sources); })
                  .and_then(make_plan);
  if (!plan)
    return plan;
  detail::commit_map starts;
  for (const auto& [source, partition] : *plan)
    starts[source] = partition.first_commit();
  return group.commit(starts).map([&] { return *plan; }).map_error([](error reason) {
    if (reason.code == errc::record_too_large)
      reason.message = "nothing was sent, because the group's commits have no room to note this choice, beside any "
                       "earlier ones; give a shorter choice, send the oldest letters that wait, or raise the brokers' "
                       "offset.metadata.max.bytes";
    return reason;
  });
}

expected<void> finish_redrive(redrive_plan& plan, detail::redrive_group& group) {
  detail::commit_map commits;
  for (auto& [source, partition] : plan) {
    partition.finish();
    commits[source] = partition.progress().to_commit();
  }
  return group.keep().and_then([&] { return group.commit(commits); });
}

expected<void> send_back(const redrive_command& command, const consumer_options& options,
                         const detail::settings& settled, stop_watch& watch) {
  node_config config;
  caf::actor_system system{config};
  const auto group = detail::redrive_group::make(settled, [&watch] { return watch.has_signal(); });
  if (!group)
    return fail(group.error());
  auto target_options = detail::same_connection(options);
  target_options.stop_at_failure = true;
  for (const auto* name : {"auto.offset.reset", "isolation.level", "group.instance.id"})
    target_options.properties.erase(name);
  const auto target = spawn_producer(system, target_options);
  if (!target)
    return fail(target.error());
  watch.on_stop([] {}); // A member that ended without leaving would hold up the next run.
  auto plan = begin_redrive(command.request, settled, **group);
  if (!plan)
    return fail(plan.error());
  letter_sender sender{*target, **group, command.renews_timestamps ? restored_time::now : restored_time::original};
  auto outcome = read_letters(system, options, positions_of(*plan), watch, [&](const letter_batch& letters) {
                   return sender.send(letters, plan->at(letters.source()));
                 }).and_then([&] { return finish_redrive(*plan, **group); });
  if (!outcome && outcome.error().code == errc::stopped)
    outcome.error().message += "; the next run sends the letters that are left";
  return print(sender.counts().describe("sent back")).and_then([&] { return outcome; });
}

/// Reads letters for a command that changes nothing.
expected<void> visit_letters(const consumer_options& options, const offset_map& starts, stop_watch& watch,
                             const std::function<void(const raw_message&)>& visit) {
  node_config config;
  caf::actor_system system{config};
  return read_letters(system, options, starts, watch, [&](const letter_batch& letters) {
    for (const auto& letter : letters)
      visit(letter);
    return expected<void>{};
  });
}

/// Warns of topics at which a real run would stop.
expected<void> check_sources(const detail::settings& options, const std::set<std::string>& topics) {
  return ask_without_group(options, [&](const detail::kafka::cluster& cluster) {
    return cluster.topics({.topics = topics}).map([](const detail::kafka::topic_map& found) {
      for (const auto& [topic, layout] : found)
        if (layout.problem)
          spdlog::warn("a real run would stop, because {}", printable(layout.problem->message));
    });
  });
}

expected<void> show_dry_run(const redrive_command& command, const consumer_options& options,
                            const detail::settings& settled, stop_watch& watch) {
  auto plan = plan_from_outside(command.request, settled, options.group_id);
  if (!plan)
    return fail(plan.error());
  if (const auto started = require_starts(*plan, options.group_id); !started)
    spdlog::warn("this shows what --from-beginning would send, because {}", printable(started.error().message));
  if (const auto own = require_own_group(settled); !own)
    spdlog::warn("a real run would stop, because {}", printable(own.error().message));
  letter_summary summary;
  letter_counts counts;
  bool has_foreign = false;
  const auto judge = [&](const raw_message& letter) {
    const auto fate = plan->at({letter.topic, letter.partition}).judge(letter);
    counts.add(fate);
    if (fate != detail::letter_fate::chosen)
      return;
    summary.add(letter, true);
    if (detail::origin_of(letter))
      ++counts.chosen;
    else if (!std::exchange(has_foreign, true))
      spdlog::warn("a real run would stop at {}, which is no dead letter, unless it has --skip-foreign",
                   detail::letter_address(letter));
  };
  return visit_letters(options, positions_of(*plan), watch, judge)
      .and_then([&] { return check_sources(settled, summary.sources()); })
      .and_then([&] { return print(summary.to_listing(false), command.format); })
      .and_then([&] {
        return command.format == listing_format::json ? expected<void>{} : print(counts.describe("would be sent back"));
      });
}

} // namespace

expected<void> run(const redrive_command& command) {
  stop_watch watch{false, 1};
  return dead_letter_options(command.options).and_then([&](const consumer_options& options) {
    return detail::settle_options(options).and_then([&](const detail::settings& settled) {
      return (command.is_dry_run ? show_dry_run : send_back)(command, options, settled, watch);
    });
  });
}

expected<void> run(const dead_letters_command& command) {
  stop_watch watch{false, 1};
  const auto options = dead_letter_options(command.options);
  if (!options)
    return fail(options.error());
  const detail::redrive_request request;
  const auto plan = detail::settle_options(*options).and_then([&](const detail::settings& settled) {
    return plan_from_outside(request, settled, command.no_group ? "" : options->group_id);
  });
  if (!plan)
    return fail(plan.error());
  letter_summary summary;
  const auto count = [&](const raw_message& letter) {
    if (command.choice.includes(letter))
      summary.add(letter, !plan->at({letter.topic, letter.partition}).progress().is_done(letter));
  };
  offset_map beginnings;
  for (const auto& [source, partition] : *plan)
    beginnings[source] = no_offset;
  return visit_letters(*options, beginnings, watch, count).and_then([&] {
    return print(summary.to_listing(!command.no_group), command.format);
  });
}

} // namespace weir::cli
