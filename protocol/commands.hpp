// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/messages.hpp>

#include <variant>

/// Requests that control a running consumer. Each applies whole or not at all. The reply is empty unless stated, or
/// else an error that gives the reason.
namespace weir {

/// The kinds of `place`. The numbers cross the wire, so new ones go last.
enum class place_kind : std::uint8_t {
  unchanged, ///< No place is given.
  committed, ///< The group's committed offset.
  beginning, ///< The first record of the log.
  end,       ///< After the last record of the log.
  offset,    ///< The offset in `place::value`.
  time,      ///< The first record at or after the time in `place::value`.
};

/// A place in a partition's log, which becomes an offset when the command is carried out.
struct place {
  place_kind kind = place_kind::unchanged; ///< Which place it is.
  std::int64_t value = 0;                  ///< An offset, or milliseconds since 1970, as `kind` says.

  /// The group's committed offset.
  static place committed() { return {place_kind::committed, 0}; }
  /// The first record of the log.
  static place beginning() { return {place_kind::beginning, 0}; }
  /// The offset after the last record of the log.
  static place end() { return {place_kind::end, 0}; }
  /// The given offset.
  static place at(offset position) { return {place_kind::offset, position.value}; }

  /// The first record at or after `time`, or else the end.
  static place at(timestamp time) { return {place_kind::time, time.time_since_epoch().count()}; }

  /// Compares all members.
  friend bool operator==(place, place) = default;
};

/// As the partition of a target, it stands for all of that topic.
inline constexpr std::int32_t all_partitions = -1;

/// The target that stands for all partitions of all topics.
inline topic_partition everything() {
  return {{}, all_partitions};
}

/// A place in one or more partitions.
struct partition_place {
  topic_partition target; ///< A partition, or several: see `all_partitions`.
  place at{};             ///< The place in each of them.

  /// Compares all members.
  friend bool operator==(const partition_place&, const partition_place&) = default;
};

/// The records from `from` to before `until`.
struct partition_range {
  topic_partition target;     ///< A partition, or several: see `all_partitions`.
  place from{};               ///< The first record.
  place until = place::end(); ///< The first record that is left out.

  /// Compares all members.
  friend bool operator==(const partition_range&, const partition_range&) = default;
};

/// Adds topics, or those that match a pattern. Subscribing, assigning and their opposites need the option
/// `control_input`. The first subscription or assignment rules out the other kind for good.
struct subscribe_request {
  std::vector<std::string> topics{}; ///< The names of topics.
  std::string pattern{};             ///< An RE2 expression that must match a topic's whole name.
  /// In place of those, for a consumer with `priorities`: the topics, each with its weight.
  std::map<std::string, std::int64_t> weights{};
};

/// Commits topics, and stops reading them.
struct unsubscribe_request {
  std::vector<std::string> topics{}; ///< The names of topics.
  std::string pattern{};             ///< A pattern that was subscribed to, as it was written then.
};

/// Adds partitions, without group management. A place moves even a partition that is held already.
struct assign_request {
  std::vector<partition_place> partitions; ///< The partitions, and where each starts.
};

/// Commits partitions that were assigned by a command, and stops reading them.
struct unassign_request {
  partition_list partitions; ///< The partitions to remove.
};

/// Sends no more batches of the targets, also after a rebalance. Those that were sent are still handled.
struct pause_request {
  partition_list targets{everything()}; ///< The partitions to pause; all by default.
};

/// Undoes a `pause_request`.
struct resume_request {
  partition_list targets{everything()}; ///< The partitions to resume; all by default.
};

/// Moves partitions that this consumer holds, and commits their new offsets.
struct seek_request {
  std::vector<partition_place> targets; ///< The partitions, and where each goes on.
};

/// Delivers records that are done once more, and then goes on where it was. The commit does not move back.
struct replay_request {
  std::vector<partition_range> ranges; ///< The records to deliver again.
};

/// Limits the records that all pollers together deliver. 0 lifts the limit.
struct rate_limit_request {
  double records_per_second = 0; ///< The new limit.
};

/// Changes the weights of some or all of the topics in the option `priorities`.
struct set_weights_request {
  std::map<std::string, std::int64_t> weights; ///< The new weight of each topic, from 1 to 1,000,000.
};

/// Makes a record that is being retried a dead letter, so that those behind it go on. It needs a `dead_letter_topic`.
/// If an attempt is under way and succeeds, the record is done and no letter is written.
struct skip_request {
  topic_partition source; ///< The record's partition.
  offset at;              ///< The record's offset, as the status names it.
};

/// Goes on with other brokers, from the same positions.
struct update_brokers_request {
  /// Bootstrap brokers, as `HOST:PORT`, separated by commas.
  std::string brokers;
  /// Where to start if the brokers are another cluster, which is refused without it. It may not be an offset.
  place start{};
};

/// Reads the `ssl.` and `sasl.` properties and their files again, and logs in anew once that is seen to work.
struct update_credentials_request {
  /// Values that win over those read, until the next such request.
  std::map<std::string, std::string> properties{};
};

/// Drains a region and stores a checkpoint. A consumer without a region refuses it, as it does both resets.
struct checkpoint_request {};

/// Takes a region's state and offsets back to its last checkpoint.
struct reset_request {};

/// Empties the state of the partitions that a region holds, and reads each from where it was first seen.
struct reset_to_initial_request {};

/// Asks for a `broker_list`.
struct brokers_request {};

/// The reply to a `brokers_request`.
struct broker_list {
  std::string brokers;    ///< The live brokers, as `update_brokers_request` and the option take them.
  std::string cluster_id; ///< Kafka's id of the cluster.
};

/// Any request as a JSON document. The reply is a `json_reply`, also to one that is refused.
struct json_request {
  std::string text; ///< The document, of at most `max_command_bytes`.
};

/// The reply to a `json_request`.
struct json_reply {
  bool ok = false;  ///< Whether the request was carried out.
  std::string text; ///< One line of JSON, in ASCII.
};

/// The requests that change what a consumer reads, or how.
using command = std::variant<subscribe_request, unsubscribe_request, assign_request, unassign_request, pause_request,
                             resume_request, seek_request, replay_request, rate_limit_request, update_brokers_request,
                             update_credentials_request, checkpoint_request, reset_request, reset_to_initial_request,
                             set_weights_request, skip_request>;

/// The most bytes in a `json_request`.
inline constexpr std::size_t max_command_bytes = std::size_t{1} << 20U;

} // namespace weir
