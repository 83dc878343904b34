// SPDX-License-Identifier: Apache-2.0
#include "regions.hpp"

#include "stopwatch.hpp"

#include <spdlog/fmt/fmt.h>

namespace weir::bench {

namespace {

using text_record = record<std::string, std::string>;

void add_size(const text_record& next, std::int64_t& total) {
  total += next.value ? std::ssize(*next.value) : 0;
}

double sum_without_region(const consumer_options& options, std::int64_t records) {
  bench_node node;
  const auto consumer = or_throw(spawn_consumer<std::string, std::string>(node.system, options));
  consumer.deliver_to(node.system.spawn([]() -> caf::behavior {
    return {each_record<std::string, std::string>(
        [totals = std::unordered_map<std::string, std::int64_t>{}](const text_record& next) mutable {
          if (next.key)
            add_size(next, totals[*next.key]);
        })};
  }));
  return acknowledged_rate(consumer, records);
}

double sum_in_region(const consumer_options& options, std::int64_t records, std::vector<double>& pauses) {
  const scratch_store store;
  bench_node node;
  const region graph{{.store = store.path}};
  graph.input<std::string, std::string>().per_key<std::int64_t>({"totals"}, add_size);
  const auto running = or_throw(spawn_region(node.system, options, graph));
  consumer_counters last;
  const auto rate = acknowledged_rate(running, records, [&](const consumer_counters& now) {
    if (now.checkpoints > last.checkpoints && last.acknowledged > 0)
      pauses.push_back(static_cast<double>(now.paused_micros - last.paused_micros) / 1000);
    last = now;
  });
  or_throw(running.stop());
  return rate;
}

double copy_in_region(const std::string& brokers, const std::string& topic, std::int64_t records, bool exactly_once) {
  const auto [kafka, copies] = load(brokers, {});
  const scratch_store store;
  bench_node node;
  const region graph{{.store = store.path, .exactly_once = exactly_once}};
  graph.input<std::string, std::string>()
      .per_key<std::int64_t, std::string, std::int64_t>({"totals"},
                                                        [](const text_record& next, std::int64_t& total, auto& out) {
                                                          add_size(next, total);
                                                          out.emit(next.key, total);
                                                        })
      .to_topic(copies);
  const auto running = or_throw(spawn_region(node.system, options_for(brokers, topic), graph));
  const auto rate = acknowledged_rate(running, records);
  or_throw(running.stop());
  return rate;
}

} // namespace

void compare_region(const std::string& brokers) {
  constexpr std::int64_t records = 16'000'000;
  const auto [kafka, topic] = load(brokers, {.records = records});
  std::vector<double> pauses;
  fmt::print("\nSums for 10,000 keys, with a checkpoint each second to SQLite\n");
  compare_rates({{"no region", [&, &name = topic] { return sum_without_region(options_for(brokers, name), records); }},
                 {"region", [&, &name = topic] { return sum_in_region(options_for(brokers, name), records, pauses); }}},
                9);
  std::ranges::sort(pauses);
  fmt::print("{} pauses: median {:.1f} ms, p99 {:.1f} ms\n", pauses.size(), median(pauses),
             pauses.at(pauses.size() * 99 / 100));
}

void compare_exactly_once(const std::string& brokers) {
  constexpr std::int64_t records = 6'000'000;
  const auto [kafka, topic] = load(brokers, {.records = records});
  fmt::print("\nA running total for each record, with a checkpoint each second\n");
  compare_rates({{"at least once", [&, &name = topic] { return copy_in_region(brokers, name, records, false); }},
                 {"exactly once", [&, &name = topic] { return copy_in_region(brokers, name, records, true); }}},
                5);
}

} // namespace weir::bench
