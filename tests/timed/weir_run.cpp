// SPDX-License-Identifier: Apache-2.0
#include "timed/weir_run.hpp"

#include "timed/scenario_graph.hpp"

#include <weir/testing/timed_rig.hpp>

#include <random>
#include <sstream>

namespace weir::test::timed {

namespace {

/// What is left to send to one partition.
struct unsent_records {
  std::string topic;
  std::int32_t partition;
  std::span<const entry> entries;
  bool has_time_in_values;

  void send(testing::timed_rig& rig, std::size_t count) {
    std::vector<outgoing<std::string, std::string>> records;
    for (const auto& next : entries.first(count)) {
      const auto time = has_time_in_values && next.value ? 5000 : next.time;
      records.push_back({.key = next.key,
                         .value = next.value,
                         .partition = partition,
                         .timestamp = timestamp{std::chrono::milliseconds{time}}});
    }
    entries = entries.subspan(count);
    if (count != 0)
      rig.send(topic, std::move(records));
  }
};

std::vector<unsent_records> records_of(const scenario& plan, const std::string& suffix) {
  std::vector<const topic_log*> logs{&plan.stream};
  for (const auto& next : plan.stages)
    logs.push_back(&next.other);
  std::vector<unsent_records> all;
  for (const auto* log : logs)
    for (std::int32_t partition = 0; const auto& entries : log->partitions)
      all.push_back({log->name + suffix, partition++, entries, plan.has_time_in_values});
  return all;
}

void send_in_rounds(testing::timed_rig& rig, std::vector<unsent_records>& partitions, const run_options& options) {
  std::mt19937_64 random{options.seed.value_or(0)};
  for (auto rounds = options.rounds; rounds > 1; --rounds) {
    for (auto& next : partitions)
      next.send(rig, random() % (2 * next.entries.size() / rounds + 1));
    rig.advance_wall_clock(std::chrono::seconds{2});
    if (options.seed && random() % 2 == 0)
      rig.restart();
  }
  for (auto& next : partitions)
    next.send(rig, next.entries.size());
  rig.settle();
}

} // namespace

std::string describe(const run_options& options) {
  std::ostringstream out;
  out << "seed " << (options.seed ? std::to_string(*options.seed) : "none") << ", " << options.members << " members, "
      << options.workers << " workers, " << options.rounds << " rounds, "
      << (options.is_on_disk ? "on disk" : "in memory");
  return out.str();
}

std::vector<outcome> run_weir(std::span<const scenario> plans, const run_options& options) {
  const region graph{{.state_directory = options.is_on_disk ? rocksdb_in("state") : local_directory{},
                      .when_quiet = options.passes_quiet_inputs ? go_on_after(std::chrono::seconds{1}) : keep_waiting}};
  testing::timed_rig_options setup{
      .members = options.members, .seed = options.seed, .timeout = std::chrono::minutes{10}};
  std::vector<outcome_topics> outputs;
  std::vector<unsent_records> partitions;
  for (const auto& plan : plans) {
    const auto suffix = '.' + std::to_string(outputs.size());
    outputs.push_back(add_scenario(graph, plan, suffix, options.workers));
    std::ranges::move(records_of(plan, suffix), std::back_inserter(partitions));
  }
  for (const auto& next : partitions)
    setup.partitions_of[next.topic] = next.partition + 1;

  testing::timed_rig rig{graph, setup};
  send_in_rounds(rig, partitions, options);

  std::vector<outcome> all;
  for (const auto& topics : outputs) {
    auto& found = all.emplace_back();
    for (const auto& [topic, sequence] : topics)
      for (const auto& next : rig.written<std::string, std::string>(topic))
        found[sequence + ' ' + shown(next.key)].push_back(shown(next.value));
  }
  return all;
}

} // namespace weir::test::timed
