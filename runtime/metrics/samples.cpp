// SPDX-License-Identifier: Apache-2.0

#include <weir/runtime/metrics/samples.hpp>

#include <weir/protocol/detail/figures.hpp>

#include <set>

namespace weir::detail {
namespace {

label_map with_label(label_map labels, const char* name, std::string_view value) {
  labels[name] = value;
  return labels;
}

void add_figures(std::vector<sample>& all, const label_map& labels, const auto& figures, const auto& owner) {
  for (const auto& next : figures)
    all.push_back(
        {next.metric, next.help, labels,
         static_cast<double>(owner.*next.member) / (std::string_view{next.name}.ends_with("_micros") ? 1e6 : 1)});
}

label_map with_source(label_map labels, const topic_partition& source) {
  labels.insert({{"topic", source.topic}, {"partition", std::to_string(source.partition)}});
  return labels;
}

void add_task(std::vector<sample>& all, const label_map& labels, const task_status& status) {
  all.push_back({"task_timers", "A task's timers, open windows included.", labels, static_cast<double>(status.timers)});
  if (status.watermark)
    all.push_back({"task_watermark_seconds", "A task's clock, in seconds since 1970.", labels,
                   std::chrono::duration<double>{status.watermark->time_since_epoch()}.count()});
}

void add_partition(std::vector<sample>& all, const label_map& labels, const partition_status& status) {
  const auto add_known = [&](const char* metric, const char* help, std::int64_t value) {
    if (value >= 0)
      all.push_back({metric, help, labels, static_cast<double>(value)});
  };
  add_known("partition_lag", "Offsets from the first that is not done to the end of the log.", status.lag);
  add_known("partition_done_offset", "The first offset that is not done.", status.done.value);
  add_known("partition_committed_offset", "The last commit that Kafka confirmed.", status.committed.value);
  add_known("partition_checkpointed_offset", "Where a reset would go on.", status.checkpointed.value);
}

void add_node(std::vector<sample>& all, label_map labels, const node_status& status) {
  labels["node"] = status.name;
  all.push_back({"node_workers", "The workers of a pool's node.", labels, static_cast<double>(status.workers)});
  all.push_back({"node_calls_total", "Calls of a node's handler.", labels, static_cast<double>(status.calls)});
  all.push_back({"node_errors_total", "Calls of a node's handler that ended in a retry.", labels,
                 static_cast<double>(status.errors)});
  all.push_back(
      {"node_set_aside", "1 while nearly all records fail on a node.", labels, status.is_set_aside ? 1.0 : 0.0});
}

} // namespace

void add_samples(std::vector<sample>& all, const label_map& labels, const consumer_status& status) {
  add_figures(all, labels, counter_figures, status.counters);
  add_figures(all, labels, gauge_figures, status.gauges);
  add_samples(all, labels, status.output);
  for (const auto& next : status.nodes)
    add_node(all, labels, next);
  for (const auto& next : status.tasks)
    add_task(all, with_source(labels, next.source), next);
  std::set<std::string> topics;
  std::map<partition_state, double> states;
  double bytes = 0;
  double pending = 0;
  for (const auto& next : status.partitions) {
    add_partition(all, with_source(labels, next.source), next);
    topics.insert(next.source.topic);
    ++states[next.state];
    bytes += static_cast<double>(next.bytes);
    pending += static_cast<double>(next.pending);
  }
  all.push_back(
      {"assigned_partitions", "Partitions that it owns.", labels, static_cast<double>(status.partitions.size())});
  all.push_back(
      {"consumed_topics", "Topics of which it owns a partition.", labels, static_cast<double>(topics.size())});
  all.push_back({"pending_records", "Records that are fetched and not done.", labels, pending});
  all.push_back({"held_bytes", "The part of the memory budget that is in use.", labels, bytes});
  for (const auto& [state, count] : states)
    all.push_back({"partitions", "Partitions in each state.", with_label(labels, "state", to_string(state)), count});
  for (const auto& [topic, weight] : status.priorities) {
    const auto done = status.acknowledged_by_priority.find(topic);
    all.push_back({"priority_weight", "The present weight of a topic.", with_label(labels, "topic", topic),
                   static_cast<double>(weight)});
    all.push_back({"priority_records_total", "Records of a priority topic that are done.",
                   with_label(labels, "topic", topic),
                   done == status.acknowledged_by_priority.end() ? 0 : static_cast<double>(done->second)});
  }
}

void add_samples(std::vector<sample>& all, const label_map& labels, const producer_status& status) {
  add_figures(all, labels, producer_figures, status);
}

void add_samples(std::vector<sample>& all, const label_map& labels, health_state state) {
  for (int number = 0; number <= static_cast<int>(health_state::stuck); ++number) {
    const auto next = static_cast<health_state>(number);
    all.push_back({"health", "1 for the consumer's present health.", with_label(labels, "state", to_string(next)),
                   next == state ? 1.0 : 0.0});
  }
}

} // namespace weir::detail
