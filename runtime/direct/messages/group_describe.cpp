// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/messages/group_describe.hpp>

#include <weir/runtime/direct/messages/message_reader.hpp>
#include <weir/runtime/direct/messages/message_writer.hpp>

namespace weir::detail::direct {

namespace {

partition_list read_member_assignment(message_reader& in) {
  constexpr std::size_t max_topic_name = 249;
  partition_list assigned;
  for (auto topics = in.count(19); topics > 0; --topics) {
    in.uuid();
    const auto topic = in.string();
    if (topic.size() > max_topic_name) // Each partition gets a copy of it.
      in.refuse("a topic's name is too long");
    for (auto left = in.count(4); left > 0; --left)
      assigned.push_back({std::string{topic}, in.int32()});
    in.end_struct();
  }
  in.end_struct();
  return assigned;
}

kafka::group_member read_group_member(message_reader& in) {
  kafka::group_member found;
  found.id = in.string();
  found.instance_id = in.string();
  in.string(); // The rack.
  in.int32();  // The member's epoch.
  found.client_id = in.string();
  found.host = in.string();
  for (auto topics = in.count(1); topics > 0; --topics)
    in.string(); // A topic of its subscription.
  in.string();   // The pattern of its subscription.
  found.partitions = read_member_assignment(in);
  read_member_assignment(in); // The one that it is to get.
  in.end_struct();
  return found;
}

} // namespace

request group_describe_request(const std::set<std::string>& groups) {
  message_writer out{api_key::consumer_group_describe, 0};
  out.count(groups.size());
  for (const auto& group : groups)
    out.string(group);
  out.int8(0); // The authorized operations are not wanted.
  return out.finish();
}

expected<std::vector<described_group>> parse_group_describe(std::string_view body) {
  message_reader in{api_key::consumer_group_describe, 0, body};
  std::vector<described_group> groups;
  in.int32(); // The throttle time.
  for (auto left = in.count(20); left > 0; --left) {
    auto& group = groups.emplace_back();
    group.code = in.error_code();
    in.string(); // The error's message.
    group.name = in.string();
    group.state = in.string();
    in.int64();  // The epochs of the group and of its assignment.
    in.string(); // The assignor.
    for (auto members = in.count(16); members > 0; --members)
      group.members.push_back(read_group_member(in));
    in.int32(); // The authorized operations.
    in.end_struct();
  }
  return in.finish().map([&] { return std::move(groups); });
}

} // namespace weir::detail::direct
