// SPDX-License-Identifier: Apache-2.0

#include "metrics.hpp"

#include "stopwatch.hpp"

#include <weir/actors/monitor.hpp>

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>
#include <spdlog/fmt/fmt.h>

#include <ctime>

namespace weir::bench {
namespace {

constexpr std::int64_t watched_records = 12'000'000;

double watched_rate(const std::string& brokers, const std::string& topic, bool is_watched) {
  bench_node node;
  const auto reader = or_throw(spawn_consumer<std::string, std::string>(node.system, options_for(brokers, topic)));
  monitor watcher;
  if (is_watched)
    or_throw(watcher.watch(reader));
  reader.for_each([](const record<std::string, std::string>& /*next*/) {});
  return acknowledged_rate(reader, watched_records);
}

/// Rates scatter by more than a monitor costs, so this takes the process's CPU time for one look and one scrape.
double seconds_a_look(const std::string& brokers, std::int32_t partitions) {
  constexpr int looks = 200;
  const auto [kafka, topic] = load(brokers, {.partitions = partitions, .records = partitions});
  bench_node node;
  const auto reader = or_throw(spawn_consumer<std::string, std::string>(node.system, options_for(brokers, topic)));
  reader.for_each([](const record<std::string, std::string>& /*next*/) {});
  acknowledged_rate(reader, partitions);
  const auto registry = std::make_shared<prometheus::Registry>();
  monitor watcher{{.registry = registry, .period = std::chrono::hours{1}}};
  or_throw(watcher.watch(reader));
  const auto begun = std::clock();
  for (int i = 0; i < looks; ++i) {
    watcher.forget("nothing"); // This makes the monitor read the consumer's status again.
    if (prometheus::TextSerializer{}.Serialize(registry->Collect()).empty())
      throw std::runtime_error{"there are no metrics"};
  }
  return static_cast<double>(std::clock() - begun) / CLOCKS_PER_SEC / looks;
}

} // namespace

void check_metrics(const std::string& brokers) {
  const auto loaded = load(brokers, {.records = watched_records});
  fmt::print("\nReading with a monitor\n");
  compare_rates({{"without", [&] { return watched_rate(brokers, loaded.second, false); }},
                 {"with", [&] { return watched_rate(brokers, loaded.second, true); }}},
                9);
  for (const std::int32_t partitions : {8, 1000})
    fmt::print("{:>5} partitions: a look and a scrape each second take {:.2f}% of a core\n", partitions,
               100 * seconds_a_look(brokers, partitions));
}

} // namespace weir::bench
