// SPDX-License-Identifier: Apache-2.0
#include "state.hpp"

#include "stopwatch.hpp"

#include <spdlog/fmt/fmt.h>

#include <fstream>
#include <random>

namespace weir::bench {

namespace {

using namespace std::chrono_literals;
using std::chrono::steady_clock;

constexpr std::int32_t state_partitions = 8;

/// Counts the bytes that this process has sent to the disk.
double written_mb() {
  std::ifstream counts{"/proc/self/io"};
  double bytes = 0;
  for (std::string name; counts >> name >> bytes && name != "write_bytes:";) {
  }
  return bytes / 1e6;
}

double percentile(std::vector<double> values, std::size_t percent) {
  std::ranges::sort(values);
  return values.at(values.size() * percent / 100);
}

/// A region that has counted each of its keys once. It throws once for each record whose value is `throw`.
class counted_keys {
public:
  counted_keys(const std::string& brokers, std::int64_t keys, bool is_on_disk) : keys_{keys}, sent_{keys} {
    std::tie(kafka_, topic_) =
        load(brokers, {.partitions = state_partitions, .records = keys, .size = 8, .keys = keys});
    const region graph{{.store = store_.path,
                        .state_directory = is_on_disk ? rocksdb_in(store_.folder.file("state")) : local_directory{}}};
    graph.input<std::string, std::string>().per_key<std::int64_t>(
        {"counts"}, [this](const record<std::string, std::string>& next, std::int64_t& count) {
          ++count;
          if (next.value == "throw" && thrown_.emplace(next.partition, next.offset).second)
            throw std::runtime_error{"a planted failure"};
        });
    running_ =
        std::make_unique<region_consumer>(or_throw(spawn_region(node_.system, options_for(brokers, topic_), graph)));
    await_checkpoint();
  }

  [[nodiscard]] const region_consumer& running() const { return *running_; }

  std::string any_key() { return fmt::format("{:08}", random_() % static_cast<std::uint64_t>(keys_)); }

  void send(std::string_view value = "value") {
    const auto key = any_key();
    kafka_->produce({topic_, static_cast<std::int32_t>(std::stoll(key) % state_partitions)}, key, value);
    ++sent_;
  }

  /// Sends records at a steady rate, and calls `tick` every 10 ms.
  void send_for(std::chrono::seconds span, std::int64_t rate, const std::function<void()>& tick) {
    const auto begun = steady_clock::now();
    for (auto at = 10ms; at <= span; at += 10ms) {
      for (auto left = rate / 100; left > 0; --left)
        send();
      tick();
      std::this_thread::sleep_until(begun + at);
    }
  }

  void await_checkpoint() const {
    or_throw(kafka_->flush());
    for (std::int64_t stored = 0; stored < sent_; std::this_thread::sleep_for(10ms)) {
      const auto status = running_->status();
      if (status.state == consumer_state::ended)
        or_throw(running_->wait());
      stored = 0;
      for (const auto& next : status.partitions)
        stored += next.checkpointed.value;
    }
  }

private:
  std::int64_t keys_;
  std::int64_t sent_;
  std::mt19937_64 random_{1}; // NOLINT(bugprone-random-generator-seed): each run takes the same keys.
  std::unique_ptr<detail::sandbox> kafka_;
  std::string topic_;
  scratch_store store_;
  bench_node node_;
  std::set<std::pair<std::int32_t, offset>> thrown_;
  std::unique_ptr<region_consumer> running_;
};

void measure_writes(counted_keys& counts) {
  const auto before = written_mb();
  counts.send_for(10s, 100, [] {});
  counts.await_checkpoint();
  fmt::print("  1,000 records in 10 s write {:.1f} MB\n", written_mb() - before);
}

void measure_pauses(counted_keys& counts) {
  std::vector<double> pauses;
  std::vector<double> gets;
  auto last = counts.running().status().counters;
  counts.send_for(30s, 10'000, [&] {
    if (const auto now = counts.running().status().counters; now.checkpoints > last.checkpoints)
      pauses.push_back(static_cast<double>(now.paused_micros - std::exchange(last, now).paused_micros) / 1000);
    const auto key = counts.any_key();
    const auto begun = steady_clock::now();
    if (!or_throw(counts.running().get<std::int64_t>("counts", key)))
      throw std::runtime_error{"a key has no state"};
    gets.push_back(seconds_since(begun) * 1000);
  });
  counts.await_checkpoint();
  fmt::print("  at 10,000 records a second: {} pauses, median {:.1f} ms, p99 {:.1f} ms; {} gets, median {:.3f} ms, "
             "p99 {:.3f} ms\n",
             pauses.size(), median(pauses), percentile(pauses, 99), gets.size(), median(gets), percentile(gets, 99));
}

void measure_failures(counted_keys& counts) {
  const auto begun = steady_clock::now();
  for (int number = 0; number < 1000; ++number)
    counts.send(number % 100 == 50 ? "throw" : "value");
  counts.await_checkpoint();
  fmt::print("  1,000 records of which 10 throw once are checkpointed after {:.1f} s and {} resets\n",
             seconds_since(begun), counts.running().status().counters.resets);
}

/// Runs `totals` to the end, and checks that each key has the total `rounds`.
void run_totals(std::vector<std::string> words, std::int64_t keys, std::int64_t rounds, const char* title) {
  const auto begun = steady_clock::now();
  child_process totals{std::move(words)};
  std::int64_t right = 0;
  double peak = 0;
  const auto ending = fmt::format(" {}\n", rounds);
  std::vector<char> buffer(64U << 10U);
  std::string text;
  for (auto part = totals.hear_some(buffer); !part.empty(); part = totals.hear_some(buffer)) {
    text += part;
    for (auto at = text.find(ending); at != std::string::npos; at = text.find(ending, at + 1))
      if (++right == keys - 2000) // The rest does not fit into the pipe, so the process still runs.
        peak = peak_mib(totals.id());
    text.erase(0, text.rfind('\n') + 1);
  }
  totals.finish();
  if (right != keys)
    throw std::runtime_error{fmt::format("only {} of {} totals are right", right, keys)};
  fmt::print("  {}: exact after {:.0f} s, with a peak of {:.0f} MiB\n", title, seconds_since(begun), peak);
}

} // namespace

void check_large_state(const std::string& brokers) {
  for (const bool is_on_disk : {false, true}) {
    for (const std::int64_t keys : {1'000'000, 10'000'000}) {
      fmt::print("\nA count for {} keys {}\n", keys, is_on_disk ? "in RocksDB" : "in memory");
      counted_keys counts{brokers, keys, is_on_disk};
      measure_writes(counts);
      measure_pauses(counts);
      measure_failures(counts);
      std::ignore = std::fflush(stdout);
    }
  }
}

void check_state_memory(const std::string& brokers) {
  constexpr std::int64_t keys = 4'000'000;
  const auto [kafka, topic] = load(brokers, {.partitions = state_partitions});
  const auto output = or_throw(kafka->create_topic("bench", state_partitions));
  const scratch_store store;
  const auto folder = store.folder.file("state");
  const std::vector<std::string> words{"totals",      "-b",   brokers,          "-t",    topic,     "-G",
                                       fresh_group(), "-e",   "--output",       output,  "--store", store.path,
                                       "--state-dir", folder, "--state-memory", "128MiB"};
  std::string one;
  or_throw(codec<std::int64_t>::encode(1, one));
  fmt::print("\nTotals for 4 million random keys of 192 bytes, written exactly once, with --state-memory 128MiB\n");
  for (const std::int64_t round : {1, 2}) {
    std::mt19937_64 random{1}; // NOLINT(bugprone-random-generator-seed): both rounds take the same keys.
    for (std::int64_t number = 0; number < keys; ++number) {
      std::string key;
      while (key.size() < 192)
        key += fmt::format("{:016x}", random());
      kafka->produce({topic, static_cast<std::int32_t>(number % state_partitions)}, key, one);
    }
    or_throw(kafka->flush());
    run_totals(words, keys, round, round == 1 ? "each key once" : "each key again, without the folder");
    std::filesystem::remove_all(folder);
  }
}

} // namespace weir::bench
