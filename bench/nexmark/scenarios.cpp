// SPDX-License-Identifier: Apache-2.0
#include "scenarios.hpp"

#include "../workload.hpp"
#include "engine.hpp"
#include "expected.hpp"
#include "topics.hpp"

#include <spdlog/fmt/fmt.h>

#include <cmath>

namespace weir::bench::nexmark {

namespace {

/// A query on filled topics.
struct prepared_query {
  job task;
  std::int64_t events = 0;
  digest expected;
};

/// q3 and q8 read only 4 events of 50, and q20 keeps all that it reads.
std::int64_t events_of(const std::string& query, const plan& wanted) {
  const bool reads_few = query == "q3" || query == "q8";
  const auto usual = query == "q20" ? 4'000'000 : 10'000'000 * (reads_few ? 4 : 1);
  return std::llround(static_cast<double>(wanted.events.value_or(usual)) * wanted.scale);
}

prepared_query prepare(const std::string& query, const plan& wanted, std::int64_t events) {
  if (wanted.disorder_ms >= max_delay.count())
    throw std::invalid_argument{fmt::format("--disorder must be below {}, or events are late", max_delay.count())};
  const generator source{events, wanted.event_rate, wanted.disorder_ms};
  if (const auto now = std::chrono::system_clock::now().time_since_epoch();
      std::chrono::milliseconds{source.closing_time()} > now)
    throw std::invalid_argument{"the events would end in the future; raise --event-rate"};
  const auto expected = expected_results(query, source);
  if (expected.count == 0)
    throw std::invalid_argument{fmt::format("{} has no result in {} events; raise --events", query, events)};
  job task{.query = query,
           .brokers = wanted.brokers(),
           .is_on_disk = wanted.is_on_disk.value_or(query == "q20"),
           .threads = wanted.consumers};
  if (query == "q3" || query == "q8")
    task.persons = keep_topic(wanted, source, "persons");
  else
    task.bids = keep_topic(wanted, source, "bids");
  if (query == "q3" || query == "q8" || query == "q20")
    task.auctions = keep_topic(wanted, source, "auctions");
  return {task, events, expected};
}

/// The medians of some rounds, or the one round that was capped.
outcome summarise(const std::vector<outcome>& rounds) {
  if (rounds.back().is_capped)
    return rounds.back();
  const auto of = [&](double outcome::* figure) {
    std::vector<double> values(rounds.size());
    std::ranges::transform(rounds, values.begin(), std::mem_fn(figure));
    return median(values);
  };
  return {of(&outcome::seconds), of(&outcome::cpu_seconds), of(&outcome::peak_mib), of(&outcome::state_bytes)};
}

/// What is printed of an engine, for one query or as the geometric mean of several.
struct engine_row {
  std::string engine;
  double rate = 1; ///< Thousands of events a second.
  double cost = 1; ///< CPU ns an event.
  double peak_mib = 1;
  bool is_capped = false;
  std::string note{};
};

void print_engine_rows(const std::vector<engine_row>& rows) {
  const auto& base = rows.front();
  fmt::print("{:<8} {:>10} {:>8} {:>6} | {} against it: speed, CPU, memory\n", "engine", "k events/s", "CPU ns", "MiB",
             base.engine);
  for (const auto& row : rows)
    fmt::print("{:<8} {:>10.0f} {:>8.0f} {:>6.0f} | {:>6.2f} {:>6.2f} {:>6.2f}  {}{}\n", row.engine, row.rate, row.cost,
               row.peak_mib, base.rate / row.rate, base.cost / row.cost, base.peak_mib / row.peak_mib, row.note,
               row.is_capped ? "capped: it is slower than this, and its results are not checked" : "");
  std::ignore = std::fflush(stdout);
}

/// Each query has new processes, so that its peak memory does not include another's.
std::vector<engine_row> compare_on(const std::string& query, const plan& wanted) {
  const std::chrono::seconds cap{wanted.cap_seconds};
  const auto whole = prepare(query, wanted, events_of(query, wanted));
  std::vector<engine> engines;
  for (const auto& name : wanted.choose({"weir", "flink", "streams"}, {})) {
    if (auto& next = engines.emplace_back(name); name != "weir") {
      const auto tenth = prepare(query, wanted, whole.events / 10);
      next.run(tenth.task, tenth.expected, cap); // A JVM compiles its code during this run, which does not count.
    }
  }
  std::vector<std::vector<outcome>> rounds(engines.size());
  for (int round = 0; round < wanted.rounds; ++round)
    for (std::size_t i = 0; i < engines.size(); ++i)
      if (round == 0 || !rounds[i].back().is_capped)
        rounds[i].push_back(engines[i].run(whole.task, whole.expected, cap));

  fmt::print("\n{} {}: {} events, {} results, checksum {:016x}, {} thread(s), medians of {} round(s)\n", query,
             whole.task.is_on_disk ? "in RocksDB" : "in memory", whole.events, whole.expected.count,
             whole.expected.checksum, wanted.consumers, wanted.rounds);
  const auto events = static_cast<double>(whole.events);
  std::vector<engine_row> rows;
  for (std::size_t i = 0; i < engines.size(); ++i) {
    const auto figures = summarise(rounds[i]);
    const auto [quickest, slowest] = std::ranges::minmax(rounds[i], {}, &outcome::seconds);
    rows.push_back({engines[i].name(), events / figures.seconds / 1e3, figures.cpu_seconds / events * 1e9,
                    figures.peak_mib, figures.is_capped,
                    fmt::format("{:.1f} to {:.1f} s  ", quickest.seconds, slowest.seconds)});
  }
  print_engine_rows(rows);
  return rows;
}

/// Short periods give many samples of the state's size, and keep the wait for the last commit out of the short run.
outcome measure_growth(const std::string& query, const plan& wanted, std::int64_t events) {
  auto prepared = prepare(query, wanted, events);
  prepared.task.period_ms = 100;
  std::vector<outcome> rounds;
  while (std::ssize(rounds) < wanted.rounds)
    if (rounds
            .emplace_back(
                engine{"weir"}.run(prepared.task, prepared.expected, std::chrono::seconds{wanted.cap_seconds}))
            .is_capped)
      throw std::runtime_error{query + " has taken longer than --cap allows"};
  auto figures = summarise(rounds);
  figures.seconds /= static_cast<double>(events);
  figures.cpu_seconds /= static_cast<double>(events);
  fmt::print("{:<5} {:>10} {:>10.0f} {:>8.0f} {:>8.0f} {:>6.0f}\n", query, events, figures.state_bytes / 1024,
             figures.seconds * 1e9, figures.cpu_seconds * 1e9, figures.peak_mib);
  return figures;
}

} // namespace

void compare_engines(const plan& wanted) {
  const auto queries =
      wanted.queries.empty() ? std::vector<std::string>{"q3", "q5", "q7", "q8", "q11", "q20"} : wanted.queries;
  const auto weight = 1 / static_cast<double>(queries.size());
  std::vector<engine_row> means;
  for (const auto& query : queries) {
    const auto rows = compare_on(query, wanted);
    means.resize(rows.size());
    std::ranges::transform(means, rows, means.begin(), [weight](const engine_row& mean, const engine_row& row) {
      return engine_row{row.engine, mean.rate * std::pow(row.rate, weight), mean.cost * std::pow(row.cost, weight),
                        mean.peak_mib * std::pow(row.peak_mib, weight), mean.is_capped || row.is_capped};
    });
  }
  fmt::print("\nGeometric means of {}\n", fmt::join(queries, ", "));
  print_engine_rows(means);
}

void check_growth(const plan& wanted) {
  fmt::print("\nWeir on ten times the events, with a checkpoint each 100 ms, medians of {} round(s)\n", wanted.rounds);
  fmt::print("{:<5} {:>10} {:>10} {:>8} {:>8} {:>6}\n", "query", "events", "state KiB", "ns", "CPU ns", "MiB");
  for (const auto& query :
       wanted.queries.empty() ? std::vector<std::string>{"q5", "q7", "q8", "q11"} : wanted.queries) {
    const auto few = measure_growth(query, wanted, events_of(query, wanted) / 10);
    const auto many = measure_growth(query, wanted, events_of(query, wanted));
    fmt::print("{:<5} {:>10} {:>10.2f} {:>8.2f} {:>8.2f} {:>6.2f}\n", query, "ratio",
               many.state_bytes / few.state_bytes, many.seconds / few.seconds, many.cpu_seconds / few.cpu_seconds,
               many.peak_mib / few.peak_mib);
    std::ignore = std::fflush(stdout);
  }
}

} // namespace weir::bench::nexmark
