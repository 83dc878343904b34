// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/admin/group_lookup.hpp>

#include <weir/runtime/admin/single_request.hpp>
#include <weir/runtime/direct/messages/group_describe.hpp>
#include <weir/runtime/region/checkpoint_name.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

using descriptions = kafka::results<kafka::group_description>;

/// Asks a coordinator whether these groups are on the consumer protocol, and for their members if so.
expected<void> ask_coordinator(const settings& options, const std::set<std::string>& groups, descriptions& found) {
  const auto coordinator = found.at(*groups.begin())->coordinator;
  const auto body =
      send_single_request(options, coordinator.value_or(host_port{}), direct::group_describe_request(groups));
  if (!body)
    return fail(body.error());
  const auto& answer = *body;
  if (!answer) // This broker has no such groups.
    return {};
  return direct::parse_group_describe(*answer).map([&](std::vector<direct::described_group> answers) {
    for (auto& [name, code, state, members] : answers) {
      if (groups.contains(name) && code == direct::kafka_error::none)
        found[name] = kafka::group_description{std::move(state), false, coordinator, std::move(members)};
      else if (groups.contains(name) && code == direct::kafka_error::topic_authorization_failed)
        found[name] = fail(errc::denied, fmt::format("cannot describe the group '{}': Kafka denies this user Describe "
                                                     "on a topic that the group reads",
                                                     name));
    }
  });
}

/// Kafka tells an old librdkafka that a group on the consumer protocol is dead, and a new one lacks names for some of
/// its states. Where Weir cannot ask by itself, as with Kerberos, the list of groups has at least the state.
expected<void> add_consumer_protocol(kafka::admin& admin, descriptions& found) {
  std::map<std::string, std::set<std::string>> by_coordinator;
  for (const auto& [name, group] : found)
    if (group && (group->state == kafka::group_state::dead || group->state == kafka::group_state::unknown))
      if (const auto& coordinator = group->coordinator)
        by_coordinator[to_string(*coordinator)].insert(name);
  std::set<std::string> unanswered;
  for (const auto& [address, groups] : by_coordinator)
    if (!ask_coordinator(admin.options(), groups, found))
      unanswered.insert(groups.begin(), groups.end());
  if (unanswered.empty())
    return {};
  return admin.list_groups().map([&](const std::map<std::string, std::string>& states) {
    for (const auto& name : unanswered)
      if (states.contains(name) && found.at(name)->state == kafka::group_state::dead)
        found.at(name) = kafka::group_description{states.at(name)};
  });
}

group_snapshot to_snapshot(const std::string& name, kafka::group_description described, commit_map commits) {
  if (described.state == kafka::group_state::dead && !commits.empty()) // It has yet another protocol, or is brand new.
    described = {std::string{kafka::group_state::unknown}};
  if (described.state == kafka::group_state::empty)
    described.members.emplace();
  if (described.members) {
    for (auto& next : *described.members)
      next.host.erase(0, next.host.starts_with('/') ? 1 : 0); // That is how Java prints an address without a name.
    std::ranges::sort(*described.members, {}, [](const kafka::group_member& next) {
      return std::tie(next.instance_id, next.client_id, next.host, next.id);
    });
  }
  return {name, std::move(described), std::move(commits)};
}

/// A new cluster creates the topic of commits when it is first asked for a coordinator, so it must not be asked.
expected<bool> may_have_groups(kafka::admin& admin) {
  return admin.topics({"__consumer_offsets"}).and_then([&admin](const kafka::topic_map& topics) -> expected<bool> {
    if (std::ranges::none_of(topics, [](const auto& entry) {
          return entry.second.problem.value_or(error{}).code == errc::unknown_topic;
        }))
      return true;
    return admin.list_groups().map([](const auto& states) { return !states.empty(); });
  });
}

} // namespace

bool group_snapshot::is_live() const {
  if (described.members)
    return !described.members->empty();
  return exists() && described.state != kafka::group_state::unknown;
}

bool group_snapshot::is_regions() const {
  return std::ranges::any_of(commits, [](const auto& entry) { return is_region_commit(entry.second.metadata); });
}

expected<kafka::results<group_snapshot>> look_up_groups(kafka::admin& admin, const std::set<std::string>& groups) {
  auto described = admin.describe_groups(groups);
  if (!described)
    return fail(described.error());
  if (const auto added = add_consumer_protocol(admin, *described); !added)
    return fail(added.error());
  kafka::results<group_snapshot> found;
  std::set<std::string> readable;
  for (const auto& [name, group] : *described) {
    if (group)
      readable.insert(name);
    else
      found.emplace(name, fail(group.error()));
  }
  return admin.commits(readable).map([&](kafka::results<commit_map> commits) {
    for (auto& entry : commits)
      found.emplace(entry.first, std::move(entry.second).map([&](commit_map stored) {
        return to_snapshot(entry.first, std::move(*described->at(entry.first)), std::move(stored));
      }));
    return std::move(found);
  });
}

expected<group_snapshot> look_up_group(kafka::admin& admin, const std::string& group) {
  return may_have_groups(admin).and_then([&](bool may_exist) -> expected<group_snapshot> {
    if (!may_exist)
      return group_snapshot{group};
    return kafka::only_result(look_up_groups(admin, {group}));
  });
}

error no_such_group(const std::string& group) {
  return {errc::client_failed,
          fmt::format("the group '{}' does not exist; weir groups list shows those that do", group)};
}

} // namespace weir::detail
