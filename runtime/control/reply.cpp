// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/control/reply.hpp>

#include <weir/protocol/detail/figures.hpp>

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
          {"checkpointed", if_known(status.checkpointed.value)},
          {"pending", status.pending},
          {"until", if_known(status.until.value)},
          {"stalled", status.is_stalled}};
}

document write_task(const task_status& status) {
  const auto& awaited = status.awaited;
  return {{"topic", status.source.topic},
          {"partition", status.source.partition},
          {"watermark", status.watermark ? document(status.watermark->time_since_epoch().count()) : document{}},
          {"timers", status.timers},
          {"awaited",
           awaited.topic.empty() ? document{} : document{{"topic", awaited.topic}, {"partition", awaited.partition}}},
          {"detail", status.detail}};
}

/// Writes the figures under their names in camel case.
document write_figures(const auto& figures, const auto& owner) {
  document written;
  for (const auto& next : figures) {
    std::string name = next.name;
    for (auto at = name.find('_'); at != std::string::npos; at = name.find('_'))
      name.replace(at, 2, 1, static_cast<char>(std::toupper(name[at + 1])));
    written[name] = owner.*next.member;
  }
  return written;
}

document write_status(const consumer_status& status) {
  auto partitions = document::array();
  for (const auto& next : status.partitions)
    partitions.push_back(write_partition(next));
  auto tasks = document::array();
  for (const auto& next : status.tasks)
    tasks.push_back(write_task(next));
  auto nodes = document::array();
  for (const auto& next : status.nodes)
    nodes.push_back({{"name", next.name},
                     {"workers", next.workers},
                     {"busyWorkers", next.busy_workers},
                     {"calls", next.calls},
                     {"errors", next.errors},
                     {"setAside", next.is_set_aside},
                     {"lastError", next.last_error}});
  return {{"groupId", status.group_id},
          {"state", to_string(status.state)},
          {"detail", status.detail},
          {"fetcher", status.fetcher},
          {"fetcherReason", status.fetcher_reason},
          {"rateLimit", status.rate_limit},
          {"priorities", status.priorities},
          {"partitions", partitions},
          {"tasks", tasks},
          {"nodes", nodes},
          {"counters", write_figures(counter_figures, status.counters)},
          {"gauges", write_figures(gauge_figures, status.gauges)},
          {"output", write_figures(producer_figures, status.output)}};
}

} // namespace

json_reply to_json_reply(const reply& answer) {
  if (const auto* ready = answer ? std::get_if<json_reply>(&*answer) : nullptr)
    return *ready;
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
