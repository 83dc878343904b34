// SPDX-License-Identifier: Apache-2.0
// A process that gives itself a signal at a chosen point, for the tests of what outlives it.
//
//     victim region BROKERS TOPIC GROUP STORE OUTPUT STEP SIGNAL
//     victim snapshot BROKERS TOPIC GROUP STORE STATE_DIRECTORY
//     victim worker ADDRESS
#include "support/hooked_store.hpp"

#include <weir/weir.hpp>

#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>

#include <csignal>
#include <iostream>

namespace {

std::function<void()> on_capture;

struct watched_total {
  std::int64_t value = 0;
};

template <class Inspector>
auto inspect(Inspector& f, watched_total& x) {
  if (!Inspector::is_loading)
    on_capture();
  return f(x.value);
}

/// Counts the steps of the first checkpoint that has state: 0 is the capture, 1 and 2 are before and after the store is
/// told to prepare, and 3 and 4 before and after it is told to complete. So the commit lies between 2 and 3.
weir::expected<void> run_region(caf::actor_system& system, const std::vector<std::string>& words) {
  static std::atomic<int> reached = -1;
  const auto pass = [step = std::stoi(words.at(7)), number = std::stoi(words.at(8))] {
    if (++reached != step)
      return;
    std::cout << "here\n" << std::flush;
    std::ignore = std::raise(number);
  };
  on_capture = [pass] {
    if (reached < 0)
      pass();
  };
  const auto store = weir::test::hooked_store::address(words.at(5), [pass](auto /*moment*/) {
    if (reached >= 0 && !weir::test::hooked_store::is_in_background())
      pass();
  });
  const weir::region graph{{.store = store,
                            .checkpoint_period = std::chrono::milliseconds{50},
                            .max_resets = 1000,
                            .transaction_timeout = std::chrono::seconds{6}}};
  graph.input<std::string, std::int64_t>()
      .per_key<watched_total>({"totals"}, [](const auto& next, watched_total& total,
                                             auto& out) { out.emit(next.key, total.value += *next.value); })
      .to_topic(words.at(6));
  const weir::consumer_options options{
      .brokers = words.at(2),
      .topics = {words.at(3)},
      .group_id = words.at(4),
      .start_position = weir::start_position::beginning,
      .properties = {{"session.timeout.ms", "2000"}, {"heartbeat.interval.ms", "100"}}};
  return weir::spawn_region(system, options, graph).and_then([](const auto& running) { return running.wait(); });
}

/// Works as `totals` does, and dies as soon as the store has chunks of a run that it does not list.
weir::expected<void> run_until_snapshot(caf::actor_system& system, const std::vector<std::string>& words) {
  using weir::test::hooked_store;
  const auto store = hooked_store::address(words.at(5), [&words](hooked_store::moment when) {
    if (when == hooked_store::moment::after && hooked_store::is_in_background() &&
        !weir::detail::open_database(weir::file_or_postgres(words.at(5)), std::chrono::minutes{1})
             .value()
             ->run("SELECT run FROM weir_chunks WHERE run NOT IN (SELECT run FROM weir_runs)", {})
             .empty())
      std::ignore = std::raise(SIGKILL);
  });
  const weir::region graph{
      {.store = store,
       .checkpoint_period = std::chrono::milliseconds{50},
       .kept_checkpoints = 1,
       .state_directory = words.at(6).empty() ? weir::local_directory{} : weir::rocksdb_in(words[6])}};
  graph.input<std::string, std::int64_t>().per_key<std::int64_t>(
      {"totals"}, [](const auto& next, std::int64_t& total) { total += *next.value; });
  const weir::consumer_options options{
      .brokers = words.at(2), .topics = {words.at(3)}, .partitions = {0, 1, 2, 3}, .group_id = words.at(4)};
  return weir::spawn_region(system, options, graph).and_then([](const auto& running) { return running.wait(); });
}

/// Works as `fanout worker` does, and dies of a record whose value is `poison`.
weir::expected<void> run_worker(caf::actor_system& system, const std::string& address) {
  return weir::join_pool<std::string, std::string>(system, {.address = address},
                                                   [](const weir::record<std::string, std::string>& next) {
                                                     if (next.value == "poison")
                                                       std::ignore = std::raise(SIGKILL);
                                                     std::cout << next.partition << ' ' << next.offset << '\n'
                                                               << std::flush;
                                                   })
      .wait();
}

} // namespace

int main(int argc, char** argv) try {
  const std::vector<std::string> words{argv, argv + argc};
  spdlog::set_default_logger(spdlog::stderr_logger_mt("victim"));
  caf::actor_system_config config;
  weir::use_work_sharing(config);
  weir::register_types(config);
  if (!weir::use_network(config))
    return 1;
  caf::actor_system system{config};
  const auto run = words.at(1) == "region" ? run_region : run_until_snapshot;
  const auto outcome = words.at(1) == "worker" ? run_worker(system, words.at(2)) : run(system, words);
  std::cerr << (outcome ? "" : outcome.error().message) << '\n';
  return outcome ? 0 : 1;
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
