// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/cluster.hpp>
#include <weir/runtime/offsets/start_plan.hpp>

/// Tells whether a partition's log is still the one that was read. The calls that take a cluster block.
namespace weir::detail {

using past_map = std::map<topic_partition, partition_past>;

/// The present state of a partition's log, compared with its past.
struct log_state {
  log_identity identity{};
  offset end = no_offset;
  std::optional<offset> diverged_at{}; ///< The first record that contradicts the past's mark.
  bool is_shorter = false;             ///< The log ends before the past's mark.
  bool lacks_sample = false;           ///< The sample of the past's mark is gone, and not by retention.
  bool is_older = false;               ///< No record at all is as new as that sample.
};

using log_states = std::map<topic_partition, log_state>;

/// `topics` must show each of the partitions as readable.
expected<log_states> inspect_logs(const kafka::cluster& cluster, const kafka::topic_map& topics, const past_map& pasts);

/// Whether only the log's first record can show a replaced topic, because the mark was taken before there was one.
bool needs_sample(const partition_past& past);

/// Whether the topic has another id than before. Gives nothing unless both ids are known.
std::optional<bool> has_other_id(const partition_past& past, const log_state& log);

/// What else is known of a partition whose topic may have been replaced.
struct replacement_clues {
  offset position = no_offset; ///< How far the partition has been read.
  offset beginning = no_offset;
  bool has_commit = false;
};

/// Whether a partition's topic was deleted and created again. The topic's id decides. Without an id, two signs are
/// needed: a missing commit, since Kafka deletes commits with their topic, and a log that does not look as before,
/// since commits also expire.
expected<bool> is_topic_replaced(const kafka::cluster& cluster, const settings& options, const topic_partition& source,
                                 const partition_past& past, const log_state& log, const replacement_clues& clues);

} // namespace weir::detail
