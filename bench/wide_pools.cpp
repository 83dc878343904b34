// SPDX-License-Identifier: Apache-2.0
#include "wide_pools.hpp"

#include "stopwatch.hpp"

#include <spdlog/fmt/fmt.h>

#include <ctime>
#include <future>
#include <sstream>

namespace weir::bench {

namespace {

// bench/peers/jvm/ParallelPeer.java has the same handler.
constexpr std::int64_t wide_workers = 1000;
constexpr std::int64_t wide_keys = 10'000;
constexpr std::chrono::milliseconds wide_work{10};

double cpu_seconds_since(std::clock_t start) {
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

/// Times the work from the first record's start to the last one's end, and checks each key's order.
class keyed_work {
public:
  explicit keyed_work(std::int64_t records) : records_{records} {}

  void handle(std::int64_t offset) {
    std::call_once(has_begun_, [this] {
      begun_ = std::chrono::steady_clock::now();
      cpu_before_ = std::clock();
    });
    std::this_thread::sleep_for(wide_work);
    if (done_by_key_[static_cast<std::size_t>(offset % wide_keys)]++ != offset / wide_keys)
      is_in_order_ = false;
    if (const auto count = static_cast<double>(records_); ++done_ == records_)
      figures_.set_value({count / seconds_since(begun_), cpu_seconds_since(cpu_before_) / count});
  }

  [[nodiscard]] auto handler() {
    return [this](const record<std::string, std::string>& next) { handle(next.offset.value); };
  }

  [[nodiscard]] std::vector<double> await() {
    auto figures = figures_.get_future();
    if (figures.wait_for(std::chrono::minutes{10}) != std::future_status::ready || !is_in_order_)
      throw std::runtime_error{"the records have not all come, once and in the order of their keys"};
    return figures.get();
  }

private:
  std::int64_t records_;
  std::once_flag has_begun_;
  std::chrono::steady_clock::time_point begun_;
  std::clock_t cpu_before_ = 0;
  std::vector<std::atomic<std::int64_t>> done_by_key_ = std::vector<std::atomic<std::int64_t>>(wide_keys);
  std::atomic<std::int64_t> done_ = 0;
  std::atomic<bool> is_in_order_ = true;
  std::promise<std::vector<double>> figures_;
};

/// The handler in a loop on each thread, without Kafka. It shows what the machine's timers allow.
std::vector<double> run_bare_threads(std::int64_t records) {
  keyed_work work{records};
  std::vector<std::jthread> threads;
  threads.reserve(wide_workers);
  for (std::int64_t first = 0; first < wide_workers; ++first)
    threads.emplace_back([&work, first, records] {
      for (auto next = first; next < records; next += wide_workers)
        work.handle(next);
    });
  return work.await();
}

std::vector<double> run_with_node(const std::string& brokers, const std::string& topic, std::int64_t records) {
  bench_node node;
  const auto source = or_throw(spawn_pool<std::string, std::string>(
      node.system, {.workers = 0}, [](const record<std::string, std::string>& /*next*/) {}));
  const auto port = or_throw(source.listen("0"));
  const auto consumer = or_throw(spawn_consumer<std::string, std::string>(node.system, options_for(brokers, topic)));
  source.read(consumer);
  const auto before = std::clock();
  auto figures = measure_apart({"wide-node", std::to_string(port), std::to_string(records)}).figures;
  figures.at(1) += cpu_seconds_since(before) / static_cast<double>(records);
  or_throw(consumer.stop());
  return figures;
}

std::vector<double> ask_parallel_consumer(const child_process& peer) {
  peer.say("read");
  std::vector<double> figures(2);
  if (std::istringstream line{peer.hear().value_or("")}; !(line >> figures[0] >> figures[1]))
    throw std::runtime_error{"parallel-consumer has failed"};
  return figures;
}

} // namespace

std::vector<double> measure_wide_pool(const std::string& brokers, const std::string& topic, std::int64_t records) {
  keyed_work work{records};
  bench_node node;
  const auto workers =
      or_throw(spawn_pool<std::string, std::string>(node.system, {.workers = wide_workers}, work.handler()));
  const auto consumer = or_throw(spawn_consumer<std::string, std::string>(node.system, options_for(brokers, topic)));
  workers.read(consumer);
  auto figures = work.await();
  or_throw(consumer.stop());
  return figures;
}

std::vector<double> measure_wide_node(const std::string& address, std::int64_t records) {
  keyed_work work{records};
  bench_node node;
  const auto workers =
      join_pool<std::string, std::string>(node.system, {.address = address, .workers = wide_workers}, work.handler());
  return work.await();
}

void compare_wide_pools(const plan& wanted) {
  const auto readers = wanted.choose({"threads", "weir", "weir-node", "parallel-consumer"}, {});
  const auto records = static_cast<std::int64_t>(1e6 * wanted.scale);
  const auto brokers = wanted.brokers();
  const auto loaded = load(brokers, {.partitions = 1, .records = records, .keys = wide_keys});
  const auto& topic = loaded.second;
  std::optional<child_process> peer;
  if (std::ranges::count(readers, "parallel-consumer") > 0) {
    const auto jars = fmt::format("{0}/parallel/*:{0}/*",
                                  std::filesystem::read_symlink("/proc/self/exe").replace_filename("peers").string());
    peer.emplace(std::vector<std::string>{"/usr/bin/env", "java", "-Xmx1g", "-XX:+UseParallelGC", "-cp", jars,
                                          "ParallelPeer", brokers, topic, std::to_string(records)});
    ask_parallel_consumer(*peer); // A JVM compiles its code during this reading, which does not count.
  }
  const auto read = [&](const std::string& reader) {
    if (reader == "threads")
      return run_bare_threads(records);
    if (reader == "weir")
      return measure_apart({"wide-pool", brokers, topic, std::to_string(records)}).figures;
    return reader == "weir-node" ? run_with_node(brokers, topic, records) : ask_parallel_consumer(peer.value());
  };
  std::map<std::string, std::vector<double>> rates;
  std::map<std::string, std::vector<double>> costs;
  for (int round = 0; round < wanted.rounds; ++round) {
    for (const auto& reader : readers) {
      const auto figures = read(reader);
      rates[reader].push_back(figures.at(0));
      costs[reader].push_back(figures.at(1));
    }
  }
  const auto ideal = wide_workers / std::chrono::duration<double>{wide_work}.count();
  fmt::print("\nOne partition, {} records, 10,000 keys, 1,000 workers at 10 ms, medians of {} round(s)\n", records,
             wanted.rounds);
  for (const auto& reader : readers)
    fmt::print("{:<18} {:>6.0f} records/s ({:.0f} to {:.0f}), {:.1f}% of the ideal, {:.1f} us of CPU a record\n",
               reader, median(rates[reader]), std::ranges::min(rates[reader]), std::ranges::max(rates[reader]),
               100 * median(rates[reader]) / ideal, median(costs[reader]) * 1e6);
}

} // namespace weir::bench
