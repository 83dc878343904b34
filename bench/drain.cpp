// SPDX-License-Identifier: Apache-2.0
#include "drain.hpp"

#include "stopwatch.hpp"
#include "tally.hpp"

#include <spdlog/fmt/fmt.h>

namespace weir::bench {

std::vector<double> measure_drain(consumer_options options, const std::string& reader, const std::string& receiver,
                                  std::int64_t total) {
  using std::chrono::steady_clock;
  constexpr std::chrono::duration<double> waiting{3};
  options.fetcher = fetcher_of(reader);
  options.until_end = true;
  std::int64_t count = 0;
  std::int64_t value_sum = 0;
  double took = 0;
  steady_clock::time_point first;
  const auto begun = steady_clock::now();
  const auto receive = [&](const batch<std::string, std::string>& records) {
    const auto before = count;
    first = before == 0 ? steady_clock::now() : first;
    for (const auto& next : records) {
      value_sum += next.value ? weight_of(*next.value) : 0;
      ++count;
    }
    if (receiver == "slow")
      std::this_thread::sleep_until(first + waiting * count / total);
    if (receiver == "stalled" && (before == 0 || (before <= total / 10 && count > total / 10)))
      std::this_thread::sleep_for(waiting / 2);
    took = seconds_since(begun);
  };
  {
    bench_node node;
    const auto running = or_throw(spawn_consumer<std::string, std::string>(node.system, options));
    running.deliver_to(node.system.spawn<caf::detached>([&]() -> caf::behavior { return {receive}; }));
    or_throw(running.wait());
    check_fetcher(running, options);
  }
  if (count != total)
    throw std::runtime_error{fmt::format("{} has read {} of {} records", reader, count, total)};
  return {took, static_cast<double>(value_sum)};
}

run drain_apart(const plan& wanted, const kept_topics& topics, const std::string& reader, const std::string& receiver) {
  auto result =
      measure_apart({"drain", wanted.brokers(), topics.names, reader, receiver, std::to_string(topics.records)});
  if (result.figures.at(1) != static_cast<double>(topics.value_sum))
    throw std::runtime_error{reader + " has read other values than were written"};
  return result;
}

} // namespace weir::bench
