// SPDX-License-Identifier: Apache-2.0

#include "peers.hpp"

#include "avro_order.hpp"
#include "entrant.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>

namespace weir::bench {

namespace {

struct peer_case {
  std::string title;
  workload work;
  std::vector<std::string> readers{"weir", "command", "weir-rdkafka", "ceiling", "franz-go", "java"};
  std::vector<std::string> others{"loop", "pekko"}; ///< These run only on request.
  bool uses_tls = false;
  bool warms_up = true; ///< Not where a reading takes minutes, of which a JVM compiles for only a few seconds.
};

peer_case case_named(const std::string& name) {
  auto lz4 = small_records();
  lz4.compression = "lz4";
  auto large = small_records(2'000'000);
  large.size = 1024;
  auto distinct = small_records(20'000'000);
  distinct.keys = distinct.records;
  const workload orders{.records = 4'000'000,
                        .values = content::avro_orders,
                        .schema_id = name == "peers-avro" ? register_order_schema() : 0};
  const std::vector<std::string> clients{"weir", "command", "weir-rdkafka", "franz-go", "java"};
  const std::map<std::string, peer_case> cases{
      {"peers-100b", {"100 B in 8 partitions", small_records()}},
      {"peers-lz4", {"100 B with lz4", lz4}},
      {"peers-tls", {.title = "100 B over TLS", .work = small_records(), .readers = clients, .uses_tls = true}},
      {"peers-zstd", {"1 KiB with zstd in 1,000 partitions", zstd_in_many_partitions()}},
      {"peers-keyed", {"100 B, counted by key", small_records(), {"region", "flink"}, {"streams"}}},
      {"peers-state",
       {.title = "100 B, counted by 20 million keys in RocksDB",
        .work = distinct,
        .readers = {"region-disk", "flink-disk", "streams-disk"},
        .others = {},
        .warms_up = false}},
      {"peers-avro", {"Avro of about 200 B, decoded", orders, {"weir-avro", "java-avro"}, {}}},
      {"peers-pipe", {"100 B, values printed to a pipe", small_records(8'000'000), {"pipe", "kcat"}, {}}},
      {"peers-1kib", {"1 KiB in 8 partitions", large}},
      {"peers-partitions", {"100 B in 1,000 partitions", small_records(16'000'000, 1000)}},
      {"peers-brokers", {"100 B from three brokers", small_records(8'000'000), clients}}};
  if (!cases.contains(name))
    throw std::invalid_argument{fmt::format("'{}' is not one of {}", name, fmt::join(std::views::keys(cases), ", "))};
  return cases.at(name);
}

/// One reader's figures, by round.
struct peer_row {
  std::string reader;
  std::vector<double> rates{}; ///< Millions of records a second.
  std::vector<double> rates_with_start{};
  std::vector<double> costs{}; ///< CPU ns a record.
  std::vector<double> peaks{};

  void add(const pass& figures, double records) {
    rates.push_back(records / figures.seconds / 1e6);
    rates_with_start.push_back(records / figures.seconds_with_start / 1e6);
    costs.push_back(figures.cpu_seconds / records * 1e9);
    peaks.push_back(figures.peak_mib);
  }

  [[nodiscard]] double rate() const { return median(rates); }

  [[nodiscard]] bool is_peer() const {
    return !reader.starts_with("weir") && reader != "command" && reader != "pipe" && !reader.starts_with("region") &&
           reader != "ceiling";
  }
};

void print_rows(const std::vector<peer_row>& rows) {
  const auto fastest = std::ranges::max_element(rows, {}, &peer_row::rate)->rate();
  const auto& base =
      *std::ranges::max_element(rows, {}, [](const peer_row& row) { return std::pair{row.is_peer(), row.rate()}; });
  fmt::print("Each ratio is to {}, the fastest {}.\n", base.reader, base.is_peer() ? "peer" : "reader");
  fmt::print("{:<12} {:>6} {:^12} {:>6} {:^12} {:>10} {:>6} {:>7} {:>6} {:>5}\n", "reader", "M/s", "range", "ratio",
             "by round", "with start", "ratio", "CPU ns", "ratio", "MiB");
  for (const auto& row : rows) {
    std::vector<double> ratios(row.rates.size());
    std::ranges::transform(row.rates, base.rates, ratios.begin(), std::divides{});
    fmt::print("{:<12} {:>6.2f} {:>6.2f}-{:<5.2f} {:>6.2f} {:>6.2f}-{:<5.2f} ", row.reader, row.rate(),
               std::ranges::min(row.rates), std::ranges::max(row.rates), row.rate() / base.rate(),
               std::ranges::min(ratios), std::ranges::max(ratios));
    fmt::print("{:>10.2f} {:>6.2f} {:>7.0f} {:>6.2f} {:>5.0f}  {:█<{}}\n", median(row.rates_with_start),
               median(row.rates_with_start) / median(base.rates_with_start), median(row.costs),
               median(row.costs) / median(base.costs), median(row.peaks), "",
               std::isfinite(fastest) ? std::lround(24 * row.rate() / fastest) : 0);
  }
}

} // namespace

void compare_peers(const std::string& name, const plan& wanted) {
  const auto chosen = case_named(name);
  auto readers = wanted.choose(chosen.readers, chosen.others);
  if (wanted.consumers > 1 && wanted.readers.empty())
    std::erase_if(readers, [](const std::string& reader) { return reader == "ceiling" || reader == "kcat"; });
  const reading task{chosen.uses_tls ? wanted.address("broker-1/tls") : wanted.brokers(), keep(wanted, chosen.work),
                     chosen.work.partitions, chosen.uses_tls ? wanted.dir + "/certs/ca.pem" : "", wanted.consumers};
  std::vector<entrant> entrants;
  std::vector<peer_row> rows;
  for (const auto& reader : readers) {
    rows.push_back({reader});
    if (auto& next = entrants.emplace_back(reader, task); chosen.warms_up && next.is_on_jvm())
      next.read_once(); // A JVM compiles its code during this reading, which does not count.
  }
  for (int round = 0; round < wanted.rounds; ++round)
    for (std::size_t i = 0; i < rows.size(); ++i)
      rows[i].add(entrants[i].read_once(), static_cast<double>(task.topic.records));
  fmt::print("\n{}: {} records, {} consumer(s), medians of {} round(s), checksum {}\n", chosen.title,
             task.topic.records, wanted.consumers, wanted.rounds, task.topic.checksum);
  print_rows(rows);
}

} // namespace weir::bench
