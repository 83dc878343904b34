// SPDX-License-Identifier: Apache-2.0

#include "reader.hpp"

#include "plain_loop.hpp"
#include "stopwatch.hpp"

#include <iostream>
#include <latch>
#include <numeric>
#include <thread>

namespace weir::bench {

namespace {

/// Sums a checksum, and says when the first and the last record pass. Each partition belongs to one thread.
class tally {
public:
  tally(std::int32_t partitions, std::int64_t records)
      : sums_(static_cast<std::size_t>(partitions)), last_{records - 1}, open_{partitions} {}

  /// Returns whether the partition has ended.
  bool add(std::int32_t partition, std::int64_t offset, std::string_view value) {
    sums_[static_cast<std::size_t>(partition)].value +=
        (offset + partition + 1) * (std::ssize(value) + value.front() + value.back());
    if (offset == 0 && !has_begun_.test_and_set())
      std::cout << "first\n" << std::flush;
    if (offset == last_)
      open_.count_down();
    return offset == last_;
  }

  void await() const {
    open_.wait();
    std::int64_t checksum = 0;
    for (const auto& next : sums_)
      checksum += next.value;
    std::cout << "last " << checksum << '\n' << std::flush;
  }

private:
  struct alignas(128) padded_sum {
    std::int64_t value = 0;
  };

  std::vector<padded_sum> sums_;
  std::int64_t last_;
  std::atomic_flag has_begun_;
  std::latch open_;
};

void read_in_loops(const consumer_options& options, tally& seen) {
  std::vector<std::jthread> loops;
  for (std::int64_t index = 0; index < options.pollers; ++index) {
    auto share = options;
    std::erase_if(share.partitions, [&](std::int32_t partition) { return partition % options.pollers != index; });
    loops.emplace_back([share, &seen] {
      auto open = share.partitions.size();
      run_plain_loop(share, [&](std::int32_t partition, std::int64_t offset, std::string_view value) {
        return !seen.add(partition, offset, value) || --open > 0;
      });
    });
  }
  seen.await();
}

void read_in_actors(const consumer_options& options, tally& seen) {
  bench_node node;
  const auto running = or_throw(spawn_consumer<std::string, std::string>(node.system, options));
  running.deliver_to(node.system.spawn([&seen]() -> caf::behavior {
    return {[&seen](const batch<std::string, std::string>& records) {
      for (const auto& next : records)
        if (next.value)
          seen.add(next.partition, next.offset.value, *next.value);
    }};
  }));
  seen.await();
  or_throw(running.stop());
}

void count_in_region(const consumer_options& options, tally& seen) {
  const scratch_store store;
  bench_node node;
  const region graph{{.store = store.path}};
  graph.input<std::string, std::string>().per_key<std::int64_t>(
      {"counts"}, [&seen](const record<std::string, std::string>& next, std::int64_t& count) {
        ++count;
        if (next.value)
          seen.add(next.partition, next.offset.value, *next.value);
      });
  const auto running = or_throw(spawn_region(node.system, options, graph));
  seen.await();
  or_throw(running.stop());
}

} // namespace

void serve_reader(std::span<const std::string> words) {
  const std::map<std::string, std::function<void(const consumer_options&, tally&)>> readers{
      {"loop", read_in_loops}, {"weir", read_in_actors}, {"region", count_in_region}};
  if (words.size() != 6 || !readers.contains(words[0]))
    throw std::invalid_argument{"no such reader"};
  const auto partitions = std::stoi(words[3]);
  for (std::int64_t consumers = 0; std::cin >> consumers;) {
    auto options = options_for(words[1], words[2]);
    options.pollers = consumers;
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
