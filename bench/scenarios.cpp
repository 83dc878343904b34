// SPDX-License-Identifier: Apache-2.0
#include "scenarios.hpp"

#include "measure.hpp"

#include <weir/runtime/kafka/sandbox.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <spdlog/fmt/fmt.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <sstream>

namespace weir::bench {

namespace {

struct run {
  std::vector<double> figures; ///< Every word of the output that is a number.
  double cpu_seconds = 0;
  double peak_mib = 0;
};

/// Runs a program that lies beside this one.
run execute(std::vector<std::string> words) {
  words[0] = std::filesystem::read_symlink("/proc/self/exe").replace_filename(words[0]);
  std::vector<char*> argv(words.size() + 1);
  std::ranges::transform(words, argv.begin(), [](std::string& word) { return word.data(); });
  std::array<int, 2> ends{};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  pid_t child = 0;
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO) != 0 ||
      posix_spawn(&child, argv[0], &actions, nullptr, argv.data(), environ) != 0)
    throw std::runtime_error{"cannot start " + words[0]};
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  std::stringstream output;
  for (char next = 0; read(ends[0], &next, 1) == 1;)
    output << next;
  close(ends[0]);
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) != child || status != 0)
    throw std::runtime_error{fmt::format("this failed: {}", fmt::join(words, " "))};
  run result;
  for (std::string word; output >> word;)
    if (double figure = 0; std::istringstream{word} >> figure)
      result.figures.push_back(figure);
  for (const auto& time : {usage.ru_utime, usage.ru_stime})
    result.cpu_seconds += static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
  return result;
}

/// The last figure of a measurement is its process's peak memory.
run measure_apart(std::vector<std::string> words) {
  words.insert(words.begin(), {"weir-bench", "--measure"});
  auto result = execute(std::move(words));
  result.peak_mib = result.figures.back();
  return result;
}

double median(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

struct workload {
  std::int32_t partitions = 8;
  std::int64_t records = 0;
  std::size_t size = 100;
  std::string compression = "none";
};

/// The topic lives as long as the sandbox. Keys have 8 bytes. Values differ little, so they compress very well.
std::pair<std::unique_ptr<sandbox>, std::string> load(const std::string& brokers, const workload& work) {
  auto kafka = or_throw(sandbox::open(brokers, {{"compression.type", work.compression},
                                                {"linger.ms", "20"},
                                                {"enable.idempotence", "true"},
                                                {"log_level", "3"}}));
  auto topic = or_throw(kafka->create_topic("bench", work.partitions));
  std::string value(work.size, 'x');
  for (std::int64_t i = 0; i < work.records; ++i) {
    value.back() = static_cast<char>('a' + i % 23);
    kafka->produce({topic, static_cast<std::int32_t>(i % work.partitions)}, fmt::format("{:08}", i % 10'000), value);
  }
  or_throw(kafka->flush());
  return {std::move(kafka), std::move(topic)};
}

void compare_speed(const std::string& brokers) {
  constexpr std::int64_t records = 8'000'000;
  constexpr int rounds = 7;
  const auto loaded = load(brokers, {.records = records});
  const auto& topic = loaded.second;
  const std::array<std::string, 5> readers{"loop", "library", "command", "untuned", "two-pollers"};
  const auto run_once = [&](const std::string& reader) {
    if (reader != "command")
      return measure_apart({"speed", brokers, topic, reader, std::to_string(records)});
    auto result = execute({"weir", "consume", "-b", brokers, "-t", topic, "-G", fresh_group(), "--start-position",
                           "beginning", "--until-end", "--format", "none"});
    if (result.figures.at(0) != records)
      throw std::runtime_error{"weir consume read another number of records"};
    result.figures = {result.figures.at(2)};
    return result;
  };
  const auto checksum = run_once("loop").figures.at(1); // This round also warms the broker up.
  std::map<std::string, std::vector<double>> speeds;
  std::map<std::string, std::vector<double>> ratios;
  std::map<std::string, std::vector<double>> costs;
  for (int round = 0; round < rounds; ++round) {
    for (const auto& reader : readers) {
      const auto result = run_once(reader);
      if (result.figures.size() > 1 && result.figures[1] != checksum)
        throw std::runtime_error{reader + " read other records than the loop"};
      speeds[reader].push_back(result.figures[0] / 1e6);
      ratios[reader].push_back(speeds[reader].back() / speeds["loop"].back());
      costs[reader].push_back(result.cpu_seconds / records * 1e9);
    }
  }
  fmt::print("\nSpeed: {} records of 100 bytes in 8 partitions, medians of {} rounds (target: 2 times the loop)\n",
             records, rounds);
  fmt::print("{:<12} {:>12} {:>14} {:>16} {:>16}\n", "reader", "M records/s", "times the loop", "round by round",
             "CPU ns a record");
  for (const auto& reader : readers)
    fmt::print("{:<12} {:>12.2f} {:>14.2f} {:>8.2f} to {:.2f} {:>16.0f}\n", reader, median(speeds[reader]),
               median(speeds[reader]) / median(speeds["loop"]), std::ranges::min(ratios[reader]),
               std::ranges::max(ratios[reader]), median(costs[reader]));
}

void check_busy(const std::string& brokers) {
  const auto [kafka, topic] = load(brokers, {.records = 3'000'000});
  fmt::print("\nA slow receiver's busy time, medians of 3 rounds (target: 95%)\n");
  for (const auto& [microseconds, records] : {std::pair{"2", "3000000"}, {"10", "1200000"}}) {
    std::vector<double> shares(3);
    for (auto& share : shares)
      share = measure_apart({"busy", brokers, topic, microseconds, records}).figures.at(0);
    fmt::print("{:>3} microseconds a record  {:.1f}%\n", microseconds, median(shares) * 100);
  }
}

void compare_latency(const std::string& brokers) {
  std::array<std::vector<double>, 4> delays;
  std::vector<double> gaps;
  for (int round = 0; round < 5; ++round) {
    const auto figures = measure_apart({"latency", brokers}).figures;
    for (std::size_t i = 0; i < delays.size(); ++i)
      delays[i].push_back(figures.at(i));
    gaps.push_back(figures.at(3) - figures.at(1));
  }
  fmt::print("\nLatency at 1,000 records a second, medians of 5 rounds (target: p99 within 1 ms of the loop's)\n");
  fmt::print("loop     p50 {:.2f} ms  p99 {:.2f} ms\n", median(delays[0]), median(delays[1]));
  fmt::print("library  p50 {:.2f} ms  p99 {:.2f} ms\n", median(delays[2]), median(delays[3]));
  fmt::print("p99 above the loop's in the same round: {:.2f} ms ({:.2f} to {:.2f})\n", median(gaps),
             std::ranges::min(gaps), std::ranges::max(gaps));
}

void check_idle(const std::string& brokers) {
  const auto [kafka, topic] = load(brokers, {});
  fmt::print("\nIdle, on 8 partitions for 10 s: {:.2f}% of a core (target: under 1%)\n",
             measure_apart({"idle", brokers, topic}).figures.at(0) * 100);
}

void check_memory(const std::string& brokers) {
  fmt::print("\nPeak memory with a blocked receiver and a budget of 64 MiB (target: 160 MiB)\n");
  for (const std::int32_t partitions : {8, 1000}) {
    for (const auto& work : {workload{partitions, 3'000'000, 100, "none"}, workload{partitions, 3'000'000, 100, "zstd"},
                             workload{partitions, 20'000, 100'000, "zstd"}}) {
      const auto [kafka, topic] = load(brokers, work);
      const auto result = measure_apart({"memory", brokers, topic});
      fmt::print("{:>5} partitions {:>7} bytes {:<5} peak {:>4.0f} MiB, of which held {:.0f} MiB\n", partitions,
                 work.size, work.compression, result.peak_mib, result.figures.at(0));
    }
  }
}

} // namespace

void run_scenario(const std::string& name, const std::string& brokers) {
  static const std::map<std::string, void (*)(const std::string&)> scenarios{{"speed", compare_speed},
                                                                             {"busy", check_busy},
                                                                             {"latency", compare_latency},
                                                                             {"idle", check_idle},
                                                                             {"memory", check_memory}};
  if (!scenarios.contains(name))
    throw std::invalid_argument{"'" + name + "' is not one of speed, busy, latency, idle, memory"};
  scenarios.at(name)(brokers);
}

} // namespace weir::bench
