// SPDX-License-Identifier: Apache-2.0
// The calls of `admin` about groups.
#include <weir/runtime/kafka/admin_client.hpp>

#include <spdlog/fmt/fmt.h>

#include <list>

namespace weir::detail::kafka {

namespace {

/// Requests for several groups are under way together. Each has the whole timeout, so their number is limited.
constexpr std::size_t max_groups_at_once = 64;

std::string text_or_empty(const char* text) {
  return text ? text : "";
}

rd_kafka_resp_err_t code_of(const rd_kafka_error_t* problem) {
  return problem ? rd_kafka_error_code(problem) : RD_KAFKA_RESP_ERR_NO_ERROR;
}

error explain_group(const admin_client& client, rd_kafka_resp_err_t code, std::string_view verb, std::string_view right,
                    const std::string& group) {
  const auto doing = fmt::format("{} the group '{}'", verb, group);
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED)
    return client.explain(code, doing, fmt::format("{} on a topic that the group reads", right));
  return client.explain(code, doing, fmt::format("{} on the group '{}'", right, group));
}

/// Calls `send` with a request for each group, and then `read` with each answer.
template <class T>
expected<results<T>> ask_each_group(admin_client& client, const std::set<std::string>& groups, auto send, auto read) {
  results<T> found;
  for (auto next = groups.begin(); next != groups.end();) {
    std::list<std::pair<std::string, admin_request>> sent;
    for (; next != groups.end() && sent.size() < max_groups_at_once; ++next)
      send(client, *next, sent.emplace_back(*next, client.request()).second);
    for (auto& [group, request] : sent)
      found.emplace(group, read(client, group, request));
    for (const auto& [group, request] : sent)
      if (const auto& result = found.at(group); !result && result.error().code == errc::try_later)
        return fail(result.error());
  }
  return found;
}

group_member member_of(const rd_kafka_MemberDescription_t* described) {
  group_member found{text_or_empty(rd_kafka_MemberDescription_consumer_id(described)),
                     text_or_empty(rd_kafka_MemberDescription_client_id(described)),
                     text_or_empty(rd_kafka_MemberDescription_group_instance_id(described)),
                     text_or_empty(rd_kafka_MemberDescription_host(described)),
                     {}};
  if (const auto* list = rd_kafka_MemberAssignment_partitions(rd_kafka_MemberDescription_assignment(described)))
    for (const auto& entry : items(*list))
      found.partitions.push_back(source_of(entry));
  return found;
}

void ask_for_description(const admin_client& client, const std::string& group, const admin_request& request) {
  const auto* name = group.c_str();
  rd_kafka_DescribeConsumerGroups(client.handle(), &name, 1, request.options(), request.queue());
}

expected<group_description> read_description(const admin_client& client, const std::string& group,
                                             admin_request& request) {
  if (const auto code = request.await())
    return fail(explain_group(client, code, "describe", "Describe", group));
  std::size_t count = 0;
  const auto* const described = *rd_kafka_DescribeConsumerGroups_result_groups(request.answer(), &count);
  const auto code = code_of(rd_kafka_ConsumerGroupDescription_error(described));
  if (code == RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND)
    return group_description{};
  if (code == RD_KAFKA_RESP_ERR__INVALID_ARG) // It is a group of Kafka Connect's workers, for one.
    return fail(errc::client_failed, rd_kafka_error_string(rd_kafka_ConsumerGroupDescription_error(described)));
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
    return fail(explain_group(client, code, "describe", "Describe", group));
  group_description found{rd_kafka_consumer_group_state_name(rd_kafka_ConsumerGroupDescription_state(described)),
                          rd_kafka_ConsumerGroupDescription_is_simple_consumer_group(described) != 0};
  if (const auto* node = rd_kafka_ConsumerGroupDescription_coordinator(described))
    found.coordinator = {text_or_empty(rd_kafka_Node_host(node)), rd_kafka_Node_port(node)};
  auto& members = found.members.emplace();
  for (std::size_t index = 0; index < rd_kafka_ConsumerGroupDescription_member_count(described); ++index)
    members.push_back(member_of(rd_kafka_ConsumerGroupDescription_member(described, index)));
  return found;
}

void ask_for_commits(const admin_client& client, const std::string& group, const admin_request& request) {
  auto* asked = rd_kafka_ListConsumerGroupOffsets_new(group.c_str(), nullptr);
  rd_kafka_ListConsumerGroupOffsets(client.handle(), &asked, 1, request.options(), request.queue());
  rd_kafka_ListConsumerGroupOffsets_destroy(asked);
}

/// The answer to a request about one group.
struct group_answer {
  rd_kafka_resp_err_t code = RD_KAFKA_RESP_ERR_NO_ERROR;
  std::span<const rd_kafka_topic_partition_t> partitions{};
};

group_answer await_answer(admin_request& request, auto groups_of) {
  if (const auto code = request.await())
    return {code};
  std::size_t count = 0;
  const auto* const* groups = groups_of(request.answer(), &count);
  if (count != 1)
    return {RD_KAFKA_RESP_ERR__BAD_MSG};
  group_answer answer{code_of(rd_kafka_group_result_error(*groups))};
  if (const auto* list = rd_kafka_group_result_partitions(*groups))
    answer.partitions = items(*list);
  return answer;
}

expected<commit_map> read_commits(const admin_client& client, const std::string& group, admin_request& request) {
  auto [code, partitions] = await_answer(request, rd_kafka_ListConsumerGroupOffsets_result_groups);
  commit_map found;
  for (const auto& entry : partitions) {
    if (entry.err != RD_KAFKA_RESP_ERR_NO_ERROR)
      code = entry.err;
    else if (entry.offset >= 0)
      found[source_of(entry)] = {
          {entry.offset}, entry.metadata ? std::string{static_cast<char*>(entry.metadata), entry.metadata_size} : ""};
  }
  if (code != RD_KAFKA_RESP_ERR_NO_ERROR && code != RD_KAFKA_RESP_ERR_GROUP_ID_NOT_FOUND)
    return fail(explain_group(client, code, "read the commits of", "Describe", group));
  return found;
}

expected<void> judge_commits(const admin_client& client, const std::string& group, const group_answer& answer) {
  const auto refused = std::ranges::find_if(answer.partitions, &rd_kafka_topic_partition_t::err);
  const auto code = refused == answer.partitions.end() ? answer.code : refused->err;
  if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
    return {};
  auto reason = explain_group(client, code, "reset", "Read", group);
  if (code == RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED && refused != answer.partitions.end())
    reason = client.explain(code, fmt::format("reset the group '{}'", group),
                            fmt::format("Read on the topic '{}'", refused->topic));
  if (code == RD_KAFKA_RESP_ERR_UNKNOWN_MEMBER_ID || code == RD_KAFKA_RESP_ERR_REBALANCE_IN_PROGRESS)
    reason.message = fmt::format("cannot reset the group '{}': it has members; stop them first", group);
  partition_list moved;
  for (const auto& entry : answer.partitions)
    if (entry.err == RD_KAFKA_RESP_ERR_NO_ERROR && refused != answer.partitions.end())
      moved.push_back(source_of(entry));
  if (!moved.empty())
    reason.message += "; Kafka has reset " + to_string(moved) + " all the same";
  return fail(std::move(reason));
}

} // namespace

expected<std::map<std::string, std::string>> admin::list_groups() {
  return with_client({}, [](admin_client& client) -> expected<std::map<std::string, std::string>> {
    auto request = client.request();
    rd_kafka_ListConsumerGroups(client.handle(), request.options(), request.queue());
    auto code = request.await();
    std::size_t count = 0;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
      if (const auto* const* problems = rd_kafka_ListConsumerGroups_result_errors(request.answer(), &count); count > 0)
        code = code_of(*problems);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
      return fail(client.explain(code, "list the groups", "Describe on the cluster"));
    std::map<std::string, std::string> states;
    const auto* const* listed = rd_kafka_ListConsumerGroups_result_valid(request.answer(), &count);
    for (const auto* group : std::span{listed, count})
      states[rd_kafka_ConsumerGroupListing_group_id(group)] =
          rd_kafka_consumer_group_state_name(rd_kafka_ConsumerGroupListing_state(group));
    return states;
  });
}

expected<results<group_description>> admin::describe_groups(const std::set<std::string>& groups) {
  if (groups.empty())
    return results<group_description>{};
  return with_client(*groups.rbegin(), [&groups](admin_client& client) {
    return ask_each_group<group_description>(client, groups, ask_for_description, read_description);
  });
}

expected<results<commit_map>> admin::commits(const std::set<std::string>& groups) {
  if (groups.empty())
    return results<commit_map>{};
  return with_client(*groups.rbegin(), [&groups](admin_client& client) {
    return ask_each_group<commit_map>(client, groups, ask_for_commits, read_commits);
  });
}

expected<void> admin::set_commits(const std::string& group, const commit_map& commits) {
  if (commits.empty())
    return {};
  return with_client(group, [&](admin_client& client) {
    auto request = client.request();
    auto* asked = rd_kafka_AlterConsumerGroupOffsets_new(group.c_str(), make_commit_list(commits).get());
    rd_kafka_AlterConsumerGroupOffsets(client.handle(), &asked, 1, request.options(), request.queue());
    rd_kafka_AlterConsumerGroupOffsets_destroy(asked);
    return judge_commits(client, group, await_answer(request, rd_kafka_AlterConsumerGroupOffsets_result_groups));
  });
}

expected<void> admin::delete_group(const std::string& group) {
  return with_client(group, [&group](admin_client& client) -> expected<void> {
    auto request = client.request();
    auto* asked = rd_kafka_DeleteGroup_new(group.c_str());
    rd_kafka_DeleteGroups(client.handle(), &asked, 1, request.options(), request.queue());
    rd_kafka_DeleteGroup_destroy(asked);
    const auto code = await_answer(request, rd_kafka_DeleteGroups_result_groups).code;
    if (code == RD_KAFKA_RESP_ERR_NON_EMPTY_GROUP)
      return fail(errc::client_failed,
                  fmt::format("cannot delete the group '{}': it has members; stop them first", group));
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR)
      return fail(explain_group(client, code, "delete", "Delete", group));
    return {};
  });
}

} // namespace weir::detail::kafka
