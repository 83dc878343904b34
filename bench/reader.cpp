// SPDX-License-Identifier: Apache-2.0

#include "reader.hpp"

#include "avro_order.hpp"
#include "ceiling.hpp"
#include "plain_loop.hpp"
#include "stopwatch.hpp"
#include "tally.hpp"

#include <weir/protocol/avro_codec.hpp>

#include <iostream>
#include <numeric>
#include <thread>

template <>
struct weir::codec<weir::bench::avro_order> : weir::avro_codec<weir::bench::avro_order> {
  static constexpr auto schema = weir::bench::order_schema;
};

namespace weir::bench {

namespace {

void read_in_loops(const consumer_options& options, tally& seen) {
  std::vector<std::jthread> loops;
  for (std::int64_t index = 0; index < options.pollers; ++index) {
    auto share = options;
    std::erase_if(share.partitions, [&](std::int32_t partition) { return partition % options.pollers != index; });
    loops.emplace_back([share, &seen] {
      auto open = share.partitions.size();
      run_plain_loop(share,
                     [&](std::int32_t partition, std::int64_t offset, std::string_view key, std::string_view value) {
                       return !seen.add(partition, offset, key, value) || --open > 0;
                     });
    });
  }
  seen.await();
}

void read_without_client(const consumer_options& options, tally& seen) {
  if (options.pollers != 1 || !options.properties.empty())
    throw std::invalid_argument{"the ceiling is one consumer, without TLS"};
  run_ceiling(options.brokers, options.topics.front(), seen);
  seen.await();
}

void read_in_actors(const consumer_options& options, tally& seen) {
  bench_node node;
  const auto running = or_throw(spawn_consumer<std::string, std::string>(node.system, options));
  running.deliver_to(node.system.spawn([&seen]() -> caf::behavior {
    return {[&seen](const batch<std::string, std::string>& records) {
      for (const auto& next : records)
        if (next.key && next.value)
          seen.add(next.partition, next.offset.value, *next.key, *next.value);
    }};
  }));
  seen.await();
  check_fetcher(running, options);
  or_throw(running.stop());
}

void read_avro_orders(consumer_options options, tally& seen) {
  options.properties.emplace("schema.registry.url", registry_url());
  bench_node node;
  const auto running = or_throw(spawn_consumer<std::string, avro_order>(node.system, options));
  running.for_each([&seen](const record<std::string, avro_order>& next) {
    if (next.key && next.value)
      seen.add(next.partition, next.offset.value, *next.key, *next.value);
  });
  seen.await();
  check_fetcher(running, options);
  or_throw(running.stop());
}

template <bool IsOnDisk>
void count_in_region(const consumer_options& options, tally& seen) {
  const scratch_store store;
  bench_node node;
  const region graph{
      {.store = store.path, .state_directory = IsOnDisk ? rocksdb_in(store.folder.file("state")) : local_directory{}}};
  graph.input<std::string, std::string>().per_key<std::int64_t>(
      {"counts"}, [&seen](const record<std::string, std::string>& next, std::int64_t& count) {
        ++count;
        if (next.key && next.value)
          seen.add(next.partition, next.offset.value, *next.key, *next.value);
      });
  const auto running = or_throw(spawn_region(node.system, options, graph));
  seen.await();
  check_fetcher(running, options);
  or_throw(running.stop());
}

} // namespace

void serve_reader(std::span<const std::string> words) {
  const std::map<std::string, std::function<void(const consumer_options&, tally&)>> readers{
      {"loop", read_in_loops},
      {"ceiling", read_without_client},
      {"weir", read_in_actors},
      {"weir-rdkafka", read_in_actors},
      {"weir-avro", read_avro_orders},
      {"region", count_in_region<false>},
      {"region-disk", count_in_region<true>}};
  if (words.size() != 6 || !readers.contains(words[0]))
    throw std::invalid_argument{"no such reader"};
  const auto partitions = std::stoi(words[3]);
  for (std::int64_t consumers = 0; std::cin >> consumers;) {
    auto options = options_for(words[1], words[2]);
    options.pollers = consumers;
    options.fetcher = fetcher_of(words[0]);
    options.partitions.resize(static_cast<std::size_t>(partitions));
    std::iota(options.partitions.begin(), options.partitions.end(), 0);
    if (!words[5].empty())
      options.properties = {{"security.protocol", "ssl"}, {"ssl.ca.location", words[5]}};
    tally seen{partitions, std::stoll(words[4])};
    readers.at(words[0])(options, seen);
    std::cout << "closed\n" << std::flush;
  }
}

} // namespace weir::bench
