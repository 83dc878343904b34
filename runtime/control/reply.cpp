// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/control/reply.hpp>

#include <nlohmann/json.hpp>

namespace weir::detail {

namespace {

using document = nlohmann::ordered_json;

document if_known(std::int64_t number) {
  return number < 0 ? document{} : document(number);
}

document write_partition(const partition_status& status) {
  return {{"topic", status.source.topic},
          {"partition", status.source.partition},
          {"state", to_string(status.state)},
          {"detail", status.detail},
          {"position", if_known(status.position.value)},
          {"done", if_known(status.done.value)},
          {"committed", if_known(status.committed.value)},
          {"lag", if_known(status.lag)},
          {"bytes", status.bytes},
          {"checkpointed", if_known(status.checkpointed.value)}};
}

document write_counters(const consumer_counters& counts) {
  return {{"acknowledged", counts.acknowledged},
          {"malformed", counts.malformed},
          {"skipped", counts.skipped},
          {"failedBatches", counts.failed_batches},
          {"pauses", counts.pauses},
          {"commits", counts.commits},
          {"failedCommits", counts.failed_commits},
          {"rebalances", counts.rebalances},
          {"replacedLogs", counts.replaced_logs},
          {"refusedCommands", counts.refused_commands},
          {"restarts", counts.restarts},
          {"deadLetters", counts.dead_letters},
          {"checkpoints", counts.checkpoints},
          {"failedCheckpoints", counts.failed_checkpoints},
          {"resets", counts.resets},
          {"checkpointBytes", counts.checkpoint_bytes},
          {"pausedMicros", counts.paused_micros},
          {"restoreMicros", counts.restore_micros}};
}

document write_status(const consumer_status& status) {
  auto partitions = document::array();
  for (const auto& next : status.partitions)
    partitions.push_back(write_partition(next));
  return {{"groupId", status.group_id},
          {"state", to_string(status.state)},
          {"detail", status.detail},
          {"rateLimit", status.rate_limit},
          {"priorities", status.priorities},
          {"partitions", partitions},
          {"counters", write_counters(status.counters)}};
}

} // namespace

json_reply to_json_reply(const reply& answer) {
  document written{{"ok", answer.has_value()}};
  if (!answer)
    written.update({{"code", to_string(answer.error().code)}, {"error", answer.error().message}});
  else if (const auto* status = std::get_if<consumer_status>(&*answer))
    written.update(write_status(*status));
  else if (const auto* live = std::get_if<broker_list>(&*answer))
    written.update({{"brokers", live->brokers}, {"clusterId", live->cluster_id}});
  return {answer.has_value(), written.dump(-1, ' ', true, document::error_handler_t::replace)};
}

} // namespace weir::detail
