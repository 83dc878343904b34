// SPDX-License-Identifier: Apache-2.0
// `weir groups`, with its actions `list` and `delete`.
#include "actions.hpp"

#include <weir/runtime/admin/group_report.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::cli {

namespace {

expected<void> list_groups(detail::kafka::admin& admin, const groups_command& command) {
  return detail::summarise_groups(admin).and_then([&](const std::vector<detail::group_summary>& groups) {
    listing listed{
        {{"group", "GROUP"}, {"state", "STATE"}, {"members", "MEMBERS"}, {"lag", "LAG"}, {"topics", "TOPICS"}}};
    std::vector<error> problems;
    for (const auto& group : groups) {
      std::vector<cell> topics(group.topics.size());
      std::ranges::transform(group.topics, topics.begin(), cell::text);
      listed.rows.push_back(
          {cell::text(group.name), cell::text(group.state), cell::number(group.members), cell::number(group.lag),
           group.problem ? cell{} : cell::list(topics).shown_as(fmt::format("{}", fmt::join(group.topics, ", ")))});
      if (group.problem)
        problems.push_back(*group.problem);
    }
    if (!problems.empty())
      warn(fmt::format("only the state is known of {}; the first: {}", count_of(std::ssize(problems), "group"),
                       problems.front().message));
    return print(listed, command.format);
  });
}

/// Gives the number of commits that the group had.
expected<std::int64_t> delete_group(detail::kafka::admin& admin, const std::string& name, bool is_forced) {
  return detail::look_up_group(admin, name)
      .and_then([&](const detail::group_snapshot& group) -> expected<std::int64_t> {
        if (!group.exists())
          return fail(detail::no_such_group(name));
        if (const auto stopped = detail::require_stopped(admin, group, "delete"); !stopped)
          return fail(stopped.error());
        if (group.is_regions() && !is_forced)
          return fail(
              errc::client_failed,
              fmt::format("the group '{}' belongs to a region, which needs its commits to tell what output it has "
                          "written; if the region is gone for good, give --force",
                          name));
        return admin.delete_group(name).map([&group] { return std::ssize(group.commits); });
      });
}

expected<void> delete_groups(detail::kafka::admin& admin, const groups_command& command) {
  listing deleted{{{"group", "DELETED GROUP"}, {"commits", "COMMITS"}}};
  expected<void> outcome;
  for (const auto& name : std::set<std::string>{command.groups.begin(), command.groups.end()}) {
    const auto commits = delete_group(admin, name, command.is_forced);
    if (commits)
      deleted.rows.push_back({cell::text(name), cell::number(*commits)});
    else
      detail::add_failure(outcome, commits.error());
    if (!commits && commits.error().code == errc::unreachable) // Each further group would wait as long.
      break;
  }
  return (deleted.rows.empty() ? expected<void>{} : print(deleted, command.format)).and_then([&] { return outcome; });
}

} // namespace

expected<void> run(const groups_command& command) {
  return with_admin(command.options, [&command](detail::kafka::admin& admin) {
    if (command.action == groups_action::list)
      return list_groups(admin, command);
    if (command.action == groups_action::describe)
      return describe_group(admin, command);
    return command.action == groups_action::reset ? reset_group(admin, command) : delete_groups(admin, command);
  });
}

} // namespace weir::cli
