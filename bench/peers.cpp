// SPDX-License-Identifier: Apache-2.0

#include "peers.hpp"

#include "workload.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <list>
#include <map>
#include <ranges>

namespace weir::bench {

namespace {

constexpr int warm_up_rounds = 1;
constexpr int peer_rounds = 5;

struct peer_case {
  std::string title;
  workload work;
  std::vector<std::string> readers{"weir", "loop", "java", "franz-go", "pekko"};
  bool uses_tls = false;
};

peer_case case_named(const std::string& name) {
  const auto text = [](std::int32_t partitions, std::int64_t records, std::size_t size, const char* compression) {
    return workload{
        .partitions = partitions, .records = records, .size = size, .compression = compression, .is_varied = true};
  };
  const auto small = text(8, 3'000'000, 100, "none");
  const std::map<std::string, peer_case> cases{
      {"peers-100b", {"100 B", text(8, 6'000'000, 100, "none")}},
      {"peers-lz4", {"100 B with lz4", text(8, 3'000'000, 100, "lz4")}},
      {"peers-1kib", {"1 KiB", text(8, 1'000'000, 1024, "none")}},
      {"peers-partitions", {"100 B in 1,000 partitions", text(1000, 3'000'000, 100, "none")}},
      {"peers-tls", {.title = "100 B over TLS", .work = small, .uses_tls = true}},
      {"peers-brokers", {"100 B from three brokers", small}},
      {"peers-keyed", {"100 B, counted by key", text(8, 4'000'000, 100, "none"), {"region", "flink", "streams"}}}};
  if (!cases.contains(name))
    throw std::invalid_argument{fmt::format("'{}' is not one of {}", name, fmt::join(std::views::keys(cases), ", "))};
  return cases.at(name);
}

/// bench/run puts the peers into bin/peers.
std::vector<std::string> command_of(const std::string& reader, const std::vector<std::string>& arguments) {
  const auto jars = std::filesystem::read_symlink("/proc/self/exe").replace_filename("peers") / "*";
  std::vector<std::string> words{"/usr/bin/env", "java", "-Xmx1g", "-XX:+UseParallelGC", "-cp", jars, "Peer", reader};
  if (reader == "franz-go")
    words = {"peers/franz-go"};
  if (reader == "weir" || reader == "loop" || reader == "region")
    words = {"weir-bench", "--read", reader};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return words;
}

struct passes {
  std::vector<double> rates; ///< Millions of records a second.
  std::vector<double> costs; ///< CPU ns a record.
  std::vector<double> peaks; ///< MiB.
};

/// A reader's process. It stays for all rounds, so that a JVM stays warm, and it is measured from outside.
class entrant {
public:
  entrant(std::string reader, const std::vector<std::string>& arguments)
      : name{std::move(reader)}, process_{command_of(name, arguments)} {}

  /// Returns the checksum.
  std::string read_once(std::size_t consumers, double records) {
    std::ofstream{fmt::format("/proc/{}/clear_refs", process_.id())} << "5"; // This resets the peak.
    process_.say(std::to_string(consumers));
    expect("first");
    const auto begun = std::chrono::steady_clock::now();
    const auto cpu_before = cpu_nanoseconds();
    auto checksum = expect("last ");
    auto& column = columns.at(consumers - 1);
    column.rates.push_back(records / seconds_since(begun) / 1e6);
    column.costs.push_back((cpu_nanoseconds() - cpu_before) / records);
    column.peaks.push_back(peak_mib(process_.id()));
    expect("closed");
    return checksum;
  }

  std::string name;
  std::array<passes, 2> columns;

private:
  std::string expect(const std::string& start) {
    const auto line = process_.hear().value_or("");
    if (!line.starts_with(start))
      throw std::runtime_error{fmt::format("{} said '{}' where '{}' was due", name, line, start)};
    return line.substr(start.size());
  }

  [[nodiscard]] double cpu_nanoseconds() const {
    clockid_t its_clock{};
    timespec used{};
    if (clock_getcpuclockid(process_.id(), &its_clock) != 0 || clock_gettime(its_clock, &used) != 0)
      throw std::runtime_error{name + " has ended"};
    return static_cast<double>(used.tv_sec) * 1e9 + static_cast<double>(used.tv_nsec);
  }

  child_process process_;
};

void print_column(const std::list<entrant>& all, std::size_t column, double fastest) {
  fmt::print("{:<12} {:>6} {:>12} {:>7} {:>12} {:>7} {:>5}\n", column == 0 ? "1 consumer" : "2 consumers", "M/s",
             "range", "Weir/it", "by round", "CPU ns", "MiB");
  const auto& ours = all.front().columns.at(column).rates;
  for (const auto& next : all) {
    const auto& [rates, costs, peaks] = next.columns.at(column);
    std::vector<double> ratios(rates.size());
    std::ranges::transform(ours, rates, ratios.begin(), std::divides{});
    fmt::print("{:<12} {:>6.2f} {:>6.2f}-{:<5.2f} {:>7.2f} {:>6.2f}-{:<5.2f} {:>7.0f} {:>5.0f}  {:█<{}}\n", next.name,
               median(rates), std::ranges::min(rates), std::ranges::max(rates), median(ours) / median(rates),
               std::ranges::min(ratios), std::ranges::max(ratios), median(costs), median(peaks), "",
               std::lround(40 * median(rates) / fastest));
  }
}

std::string first_line(const std::string& path) {
  std::string line;
  if (std::ifstream file{path}; !std::getline(file, line))
    throw std::runtime_error{"cannot read " + path + "; give the folder of a cluster that scripts/kafka runs"};
  return line;
}

} // namespace

void compare_peers(const std::string& name, const std::string& dir) {
  const auto [title, work, readers, uses_tls] = case_named(name);
  const auto [kafka, topic] = load(first_line(dir + "/bootstrap"), work);
  const std::vector<std::string> arguments{
      first_line(dir + (uses_tls ? "/broker-1/tls" : "/bootstrap")), topic, std::to_string(work.partitions),
      std::to_string(work.records / work.partitions), uses_tls ? dir + "/certs/ca.pem" : ""};
  std::list<entrant> all;
  for (const auto& reader : readers)
    all.emplace_back(reader, arguments);

  std::string checksum;
  for (int round = -warm_up_rounds; round < peer_rounds; ++round) {
    for (const std::size_t consumers : {1U, 2U}) {
      for (auto& next : all) {
        const auto its_sum = next.read_once(consumers, static_cast<double>(work.records));
        if (const auto before = std::exchange(checksum, its_sum); !before.empty() && before != its_sum)
          throw std::runtime_error{next.name + " read other records than the reader before it"};
        if (round < 0)
          next.columns = {};
      }
    }
  }

  double fastest = 0;
  for (const auto& next : all)
    fastest = std::max({fastest, median(next.columns[0].rates), median(next.columns[1].rates)});
  fmt::print("\n{}: {} records, medians of {} rounds, checksum {}\n", title, work.records, peer_rounds, checksum);
  print_column(all, 0, fastest);
  print_column(all, 1, fastest);
}

} // namespace weir::bench
