// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/cluster.hpp>
#include <weir/runtime/network/address.hpp>

namespace weir::detail::kafka {

class admin_client;

struct group_member {
  std::string id;
  std::string client_id;
  std::string instance_id; ///< Empty unless the member is static.
  std::string host;
  partition_list partitions;
};

/// Kafka's names for those states of a group that Weir tells apart.
namespace group_state {
inline constexpr std::string_view dead = "Dead"; ///< Kafka also says this of a group that does not exist.
inline constexpr std::string_view empty = "Empty";
inline constexpr std::string_view unknown = "Unknown";
} // namespace group_state

struct group_description {
  std::string state{group_state::dead};
  bool is_simple = false; ///< No member has ever joined, so its commits come from consumers that assign by hand.
  std::optional<host_port> coordinator{};
  std::optional<std::vector<group_member>> members{}; ///< Absent if they cannot be found out.
};

/// A result for each of some groups or topics, by name.
template <class T>
using results = std::map<std::string, expected<T>>;

/// Topics, and the offsets of those of their partitions that have a leader.
struct topic_logs {
  topic_map topics;
  log_bounds bounds;
};

struct new_topic {
  std::string name;
  std::int32_t partitions = -1; ///< -1 stands for the brokers' default, here and below.
  std::int32_t replicas = -1;
  property_map config{};
};

/// Asks Kafka about its groups and topics, and changes them. It never joins a group, and no question creates a topic.
/// Each call blocks. One that meets a moving leader or coordinator tries again, for about `broker_timeout`. A missing
/// right is `errc::denied`.
class admin {
public:
  explicit admin(settings options);
  admin(const admin&) = delete;
  admin& operator=(const admin&) = delete;
  ~admin();

  [[nodiscard]] const settings& options() const { return options_; }

  /// A topic that is missing or denied has a `problem`.
  expected<topic_map> topics(const std::set<std::string>& names);
  expected<topic_map> all_topics(); ///< Apart from Kafka's own.

  /// As in Kafka's own tools, an end includes the records of open transactions.
  expected<topic_logs> logs(const std::set<std::string>& names);

  /// Each partition needs a leader. Gives `no_offset` where no record is that new.
  expected<offset_map> first_at(const partition_list& sources, timestamp time);

  /// The settings of topics that differ from Kafka's defaults, whether they are set for the topic or for its brokers.
  expected<results<property_map>> changed_settings(const std::set<std::string>& topics);

  /// Gives false if the topic exists already. A name, number or setting that Kafka refuses is `errc::invalid_option`.
  expected<bool> create_topic(const new_topic& wanted);

  /// Deletes the records before these offsets.
  expected<void> delete_records(const offset_map& before);

  /// The state of each consumer group that this user may see.
  expected<std::map<std::string, std::string>> list_groups();

  /// An old librdkafka takes a group on the consumer protocol of KIP-848 for dead.
  expected<results<group_description>> describe_groups(const std::set<std::string>& groups);

  /// Kafka leaves out the topics that this user may not describe.
  expected<results<commit_map>> commits(const std::set<std::string>& groups);

  /// Kafka refuses this while the group has members. It may refuse only some partitions, which the error then says.
  expected<void> set_commits(const std::string& group, const commit_map& commits);

  expected<void> delete_group(const std::string& group);

private:
  /// Runs `ask` with the client for topics or, if there is a `group`, with that for groups.
  template <class Ask>
  std::invoke_result_t<Ask, admin_client&> with_client(const std::string& group, Ask ask);

  settings options_;
  std::unique_ptr<admin_client> for_topics_;
  std::unique_ptr<admin_client> for_groups_;
};

/// Gives the only result of a call that was asked about one name.
template <class T>
expected<T> only_result(expected<results<T>> found) {
  return found ? std::move(found->begin()->second) : fail(found.error());
}

} // namespace weir::detail::kafka
