// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/status.hpp>
#include <weir/runtime/dispatch/credit.hpp>
#include <weir/runtime/offsets/start_marker.hpp>
#include <weir/runtime/region/traffic.hpp>

/// What a poller and its coordinator tell each other. Each direction keeps its order.
namespace weir::detail {

/// A partition that Kafka lets the poller read. It is not read before a `source_commands::start`.
struct grant {
  stored_commit start;    ///< Where to start if the store has no checkpoint, or `no_offset`; and the commits' metadata.
  bool is_forced = false; ///< A command chose the start, so it wins over a checkpoint.
  std::string committed_metadata{};
  offset committed = no_offset;
  offset beginning = no_offset;     ///< The first offset of the log.
  std::string topic_id{};           ///< Empty if it is not known.
  std::int32_t partition_count = 0; ///< The topic's count, or 0 if it is not known.
  /// With `until_end`, where the log ended at the start. A rekey topic has only what this run has written behind that.
  offset run_start = no_offset;
};

enum class region_request_kind : std::uint8_t {
  checkpoint,
  leave, ///< Checkpoint the partitions of `offsets` for the last time.
  move,  ///< Go on at `offsets`, with the state as it is.
  reset,
  reset_to_initial, ///< `offsets` are the beginnings of the logs.
};

namespace source_events {

/// The partitions have been assigned to the poller.
struct granted {
  std::map<topic_partition, grant> partitions;
};

/// The batches that follow are from the offsets of that epoch's `source_commands::start`.
struct opened {
  region_epoch epoch{};
  partition_list partitions;
};

struct batch {
  request_id sent{};
  packed_batch records;
};

/// No batch follows until `source_commands::resume`. `offsets` has each open partition's next offset.
struct drained {
  std::uint64_t round = 0;
  offset_map offsets;
};

/// Follows `drained`, once the poller has compared the logs and sent any `log_changed`. The checkpoint stores the
/// marks.
struct logs_checked {
  std::uint64_t round = 0;
  std::map<topic_partition, std::string> log_marks{};
};

/// The poller no longer has the partitions, whether they were revoked or lost.
struct gone {
  partition_list partitions;
};

/// A command has removed the partitions from the assignment.
struct unassigned {
  partition_list partitions;
};

/// The coordinator sends one `source_commands::answer` with this id.
struct region_request {
  std::uint64_t id = 0;
  region_request_kind kind = region_request_kind::checkpoint;
  offset_map offsets{};
};

/// Answers `source_commands::read_commits` with the group's commits, once no transaction holds offsets of them.
struct commits {
  std::uint64_t id = 0;
  expected<commit_map> found;
};

/// The partition's offsets do not fit its log. The region stores that as a refusal, and then ends.
struct log_changed {
  topic_partition source;
  std::string reason;
  std::optional<offset> intact_to{}; ///< Where the log was truncated. If absent, the whole topic was replaced.
};

/// The number of partitions of each topic that is read.
struct partition_counts {
  std::map<std::string, std::int32_t> counts;
};

} // namespace source_events

using source_event =
    std::variant<source_events::granted, source_events::opened, source_events::batch, source_events::drained,
                 source_events::logs_checked, source_events::gone, source_events::unassigned,
                 source_events::region_request, source_events::commits, source_events::log_changed,
                 source_events::partition_counts, fault, timed_messages::end_changed>;

namespace source_commands {

/// Stops delivery for a checkpoint. The poller answers with `source_events::drained` and `logs_checked`. With the round
/// 0 it only stops, and does not answer.
struct drain {
  std::uint64_t round = 0;
};

/// Ends a drain. The partitions in `closed` are not read until their next `start`.
struct resume {
  partition_list closed;
};

/// Closes all partitions, and ends a drain.
struct stop_delivery {};

/// Opens partitions at these offsets. The poller answers with `source_events::opened`.
struct start {
  region_epoch epoch{};
  offset_map offsets;
  /// The log marks of the checkpoints that `offsets` come from. The poller checks them before it delivers.
  std::map<topic_partition, std::string> log_marks{};
};

/// Limits the size of the batches that the poller cuts from now on. The limit falls only while all partitions are
/// closed.
struct limit_batches {
  std::size_t records = 0;
};

struct acknowledge {
  request_id sent{};
  bool is_final = true; ///< As in `edge_ack`.
};

/// The offsets that the store has, in the form in which the poller commits them.
struct stored {
  commit_map commits;
};

struct answer {
  std::uint64_t id = 0;
  expected<void> outcome;
};

struct read_commits {
  std::uint64_t id = 0;
  partition_list partitions;
};

/// The region's part of the poller's status.
struct report {
  consumer_counters counters;
  std::string problem; ///< Why the region does not run, or an empty string.
  consumer_gauges gauges{};
  std::map<topic_partition, task_status> tasks{}; ///< By their leads. It may list some that have been revoked.
  std::set<topic_partition> ended{}; ///< The tasks whose last checkpoint has all that `until_end` lets them do.
};

/// The region has failed for good.
struct end_consumer {
  error reason;
};

} // namespace source_commands

using source_command =
    std::variant<source_commands::drain, source_commands::resume, source_commands::stop_delivery,
                 source_commands::start, source_commands::limit_batches, source_commands::acknowledge,
                 source_commands::stored, source_commands::answer, source_commands::read_commits,
                 source_commands::report, source_commands::end_consumer>;

} // namespace weir::detail
