// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/messages.hpp>

#include <variant>

/// Requests that steer a running consumer. Each applies whole or not at all. The reply is empty unless stated, or else
/// an error that gives the reason.
namespace weir {

/// The numbers cross the wire, so new ones go last.
enum class place_kind : std::uint8_t { unchanged, committed, beginning, end, offset, time };

/// A place in a partition's log, which becomes an offset when the command is carried out.
struct place {
  place_kind kind = place_kind::unchanged;
  std::int64_t value = 0;

  static place committed() { return {place_kind::committed, 0}; }
  static place beginning() { return {place_kind::beginning, 0}; }
  static place end() { return {place_kind::end, 0}; }
  static place at(offset position) { return {place_kind::offset, position.value}; }

  /// The first record at or after `time`, or else the end.
  static place at(timestamp time) { return {place_kind::time, time.time_since_epoch().count()}; }

  friend bool operator==(place, place) = default;
};

/// As the partition of a target, it stands for all of that topic.
inline constexpr std::int32_t all_partitions = -1;

/// The target that stands for all partitions of all topics.
inline topic_partition everything() {
  return {{}, all_partitions};
}

struct partition_place {
  topic_partition target;
  place at{};

  friend bool operator==(const partition_place&, const partition_place&) = default;
};

/// The records from `from` to before `until`.
struct partition_range {
  topic_partition target;
  place from{};
  place until = place::end();

  friend bool operator==(const partition_range&, const partition_range&) = default;
};

/// Adds topics, or those that match a pattern. This and the next three need the option `control_input`. The first
/// subscription or assignment rules out the other kind for good.
struct subscribe_request {
  std::vector<std::string> topics{};
  std::string pattern{};
};

/// Commits and stops reading. The pattern is one that was subscribed to, as it was written then.
struct unsubscribe_request {
  std::vector<std::string> topics{};
  std::string pattern{};
};

/// Adds partitions, without group management. A place moves even a partition that is held already.
struct assign_request {
  std::vector<partition_place> partitions;
};

struct unassign_request {
  partition_list partitions;
};

/// Sends no more batches of the targets, also after a rebalance. Those that were sent are still handled.
struct pause_request {
  partition_list targets{everything()};
};

struct resume_request {
  partition_list targets{everything()};
};

/// Moves partitions that this consumer holds, and commits their new offsets.
struct seek_request {
  std::vector<partition_place> targets;
};

/// Delivers records that are done once more, and then goes on where it was. The commit does not move back.
struct replay_request {
  std::vector<partition_range> ranges;
};

/// Limits the records that all pollers together deliver. 0 lifts the limit.
struct rate_limit_request {
  double records_per_second = 0;
};

/// Changes the weights of some or all of the topics in the option `priorities`.
struct set_weights_request {
  std::map<std::string, std::int64_t> weights;
};

/// Goes on with other brokers, from the same positions.
struct update_brokers_request {
  std::string brokers;
  place start{}; ///< Where to start if they are another cluster, which is refused without it. It is no offset.
};

/// Reads the `ssl.` and `sasl.` properties and their files again, and logs in anew once that is seen to work.
struct update_credentials_request {
  /// Values that win over those read, until the next such request.
  std::map<std::string, std::string> properties{};
};

/// Drains a region and stores a checkpoint. This and the next two are for regions only.
struct checkpoint_request {};

/// Takes a region's state and offsets back to its last checkpoint.
struct reset_request {};

/// Empties the state of the partitions that a region holds, and reads each from where it was first seen.
struct reset_to_initial_request {};

/// Asks for a `broker_list`.
struct brokers_request {};

struct broker_list {
  std::string brokers; ///< The live ones, as `update_brokers_request` and the option take them.
  std::string cluster_id;
};

/// Any request as a JSON document. The reply is a `json_reply`, also to one that is refused.
struct json_request {
  std::string text;
};

struct json_reply {
  bool ok = false;
  std::string text; ///< One line of JSON, in ASCII.
};

/// The requests that change what a consumer reads, or how.
using command = std::variant<subscribe_request, unsubscribe_request, assign_request, unassign_request, pause_request,
                             resume_request, seek_request, replay_request, rate_limit_request, update_brokers_request,
                             update_credentials_request, checkpoint_request, reset_request, reset_to_initial_request,
                             set_weights_request>;

/// The most bytes in a `json_request`.
inline constexpr std::size_t max_command_bytes = std::size_t{1} << 20U;

} // namespace weir
