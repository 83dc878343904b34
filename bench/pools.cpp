// SPDX-License-Identifier: Apache-2.0
#include "pools.hpp"

#include "stopwatch.hpp"

#include <spdlog/fmt/fmt.h>
#include <spdlog/logger.h>
#include <spdlog/sinks/base_sink.h>

#include <ctime>

namespace weir::bench {

namespace {

/// Counts the lines of a log that have some text.
class line_counter final : public spdlog::sinks::base_sink<std::mutex> {
public:
  explicit line_counter(std::string text) : text_{std::move(text)} {}

  void await(int lines) const {
    for (auto seen = count_.load(); seen < lines; seen = count_.load())
      count_.wait(seen);
  }

protected:
  void sink_it_(const spdlog::details::log_msg& line) override {
    count_ += std::string_view{line.payload.data(), line.payload.size()}.find(text_) != std::string_view::npos ? 1 : 0;
    count_.notify_all();
  }

  void flush_() override {}

private:
  std::string text_;
  std::atomic<int> count_ = 0;
};

auto waiting_for(std::chrono::microseconds work) {
  return [work](const record<std::string, std::string>& /*next*/) { std::this_thread::sleep_for(work); };
}

double cpu_seconds() {
  return static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
}

struct pool_trial {
  std::string brokers;
  std::string topic;
  std::int64_t records = 0;
  std::chrono::microseconds work{};
  std::vector<double> costs{}; ///< The source's CPU seconds for a record.

  double run(pool_order order, std::int64_t threads, int processes) {
    std::vector<std::jthread> others;
    bench_node node;
    const auto joined = std::make_shared<line_counter>("has joined");
    const auto workers = or_throw(spawn_pool<std::string, std::string>(
        node.system, {.order = order, .workers = threads, .logger = std::make_shared<spdlog::logger>("pool", joined)},
        waiting_for(work)));
    const auto port = or_throw(workers.listen("0"));
    while (std::ssize(others) < processes)
      others.emplace_back(measure_apart,
                          std::vector<std::string>{"worker", std::to_string(port), std::to_string(work.count())});
    joined->await(processes);
    auto options = options_for(brokers, topic);
    options.batch_size = work.count() > 0 ? 100 : options.batch_size; // The clock starts when the first batch is done.
    const auto consumer = or_throw(spawn_consumer<std::string, std::string>(node.system, options));
    const auto before = cpu_seconds();
    workers.read(consumer);
    const auto rate = acknowledged_rate(consumer, records);
    costs.push_back((cpu_seconds() - before) / static_cast<double>(records));
    or_throw(consumer.stop());
    return rate;
  }

  [[nodiscard]] double deliver_locally() const {
    bench_node node;
    const auto consumer = or_throw(spawn_consumer<std::string, std::string>(node.system, options_for(brokers, topic)));
    consumer.deliver_to(node.system.spawn(
        [this]() -> caf::behavior { return {each_record<std::string, std::string>(waiting_for(work))}; }));
    return acknowledged_rate(consumer, records);
  }
};

} // namespace

void serve_pool(const std::string& address, std::chrono::microseconds work) {
  bench_node node;
  const auto lost = std::make_shared<line_counter>("lost the source");
  const auto worker = join_pool<std::string, std::string>(
      node.system, {.address = address, .logger = std::make_shared<spdlog::logger>("worker", lost)}, waiting_for(work));
  lost->await(1);
}

void compare_pools(const std::string& brokers) {
  using namespace std::chrono_literals;
  const auto small = load(brokers, {.partitions = 1, .records = 10'000, .keys = 1000});
  pool_trial waiting{brokers, small.second, 10'000, 2ms};
  fmt::print("\nOne partition, 1,000 keys, 2 ms a record, 100 workers\n");
  compare_rates({{"partition order", [&] { return waiting.run(pool_order::partition, 100, 0); }},
                 {"key order", [&] { return waiting.run(pool_order::key, 100, 0); }}},
                1);

  fmt::print("\nThe same in key order, on processes of one worker each\n");
  std::vector<contestant> sizes;
  for (const int count : {1, 2, 4, 8})
    sizes.emplace_back(fmt::format("{} process(es)", count),
                       [&waiting, count] { return waiting.run(pool_order::key, 0, count); });
  compare_rates(sizes, 1);
}

void compare_remote(const std::string& brokers) {

  const auto large = load(brokers, {.records = 8'000'000});
  pool_trial bulk{brokers, large.second, 8'000'000};
  fmt::print("\nRecords of 100 bytes that need no work, in partition order\n");
  compare_rates({{"local actor", [&] { return bulk.deliver_locally(); }},
                 {"remote worker", [&] { return bulk.run(pool_order::partition, 0, 1); }}},
                5);

  const auto medium = load(brokers, {.records = 100'000});
  pool_trial keyed{brokers, medium.second, 100'000};
  const auto rate = keyed.run(pool_order::key, 0, 4);
  fmt::print("The source's CPU time a record: {:.2f} us in partition order; {:.1f} us in key order, at {:.0f} "
             "records/s on 4 processes\n",
             median(bulk.costs) * 1e6, median(keyed.costs) * 1e6, rate);
}

} // namespace weir::bench
