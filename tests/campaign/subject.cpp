// SPDX-License-Identifier: Apache-2.0

// The Weir process of the fault campaign. It prints `up` once it has started, and then a line for each record that it
// has handled: the monotonic clock in ns, the partition, the offset, and the epoch or 0. Once it has fetched, it
// prints `fetcher` and the name of the one in use, and again whenever that changes.
//
// The slow pool also prints `call` for each call of its handler, with the fields of `Call` in history.py, and `lost`
// with the time when it loses its partitions. The windowed join prints no records, since its output is checked.
#include "../../examples/program.hpp"
#include "windowed_join.hpp"

#include <spdlog/fmt/fmt.h>

#include <condition_variable>
#include <filesystem>
#include <random>

namespace {

using text_record = weir::record<std::string, std::string>;
using namespace std::chrono_literals;

struct role {
  std::string mode;
  std::string control;
  std::string listen;
  std::string join;
  std::string output;
  std::string store;
  std::string state_directory;
  bool is_planted = false;
  bool rekeys_both = false;
};

void write_history(const std::string& line) {
  if (write(STDOUT_FILENO, line.data(), line.size()) != std::ssize(line))
    std::abort();
}

// These are set once, before any thread starts.
std::string slow_file;
std::string failing_file;

std::int64_t clock_ns() {
  return std::chrono::steady_clock::now().time_since_epoch() / 1ns;
}

/// Takes a moment, so that faults meet work in flight, and fails once in so many calls.
bool try_luck(unsigned calls) {
  static thread_local std::minstd_rand dice{std::random_device{}()};
  std::this_thread::sleep_for(std::filesystem::exists(slow_file) ? 10ms : 100us);
  return dice() % calls != 0;
}

bool try_work(const text_record& next, weir::epoch epoch = {}) {
  if (!try_luck(20'000))
    return false;
  write_history(
      fmt::format("{} {} {} {}\n", clock_ns(), next.partition, next.offset.value, static_cast<std::uint64_t>(epoch)));
  return true;
}

weir::verdict verdict_of(bool is_done) {
  return is_done ? weir::verdict::done() : weir::verdict::retry("bad luck");
}

/// Takes 10 to 50 ms, and half of the calls end early if they are asked to. A record fails on two attempts at most,
/// unless the whole process is failing, so only those that are rejected may become dead letters.
weir::verdict work_slowly(const text_record& next, const weir::attempt& attempt, bool is_planted) {
  static thread_local std::mt19937 dice{std::random_device{}()};
  const auto draw = [](int low, int high) { return std::uniform_int_distribution{low, high}(dice); };
  const auto start = clock_ns();
  const auto stop = draw(0, 1) == 0 ? attempt.stop : std::stop_token{};
  std::mutex mutex;
  std::unique_lock lock{mutex};
  std::condition_variable_any{}.wait_for(lock, stop, draw(10, 50) * (std::filesystem::exists(slow_file) ? 10ms : 1ms),
                                         [] { return false; });
  const auto luck = attempt.number < 3 ? draw(0, 99) : 99;
  const auto wait = luck == 0 ? draw(100, 2000) * 1ms : 0ms;
  const bool is_retry = luck < 5 || stop.stop_requested() || std::filesystem::exists(failing_file);
  const bool is_rejected = next.value.value_or("").ends_with("00");
  const auto end = clock_ns();
  const auto* outcome = is_rejected ? "reject" : "done";
  write_history(fmt::format("call {} {} {} {} {} {} {}\n{}", start, end, next.partition, next.offset.value,
                            attempt.number, wait / 1ns, is_retry ? "retry" : outcome,
                            is_retry ? "" : fmt::format("{} {} {} 0\n", end, next.partition, next.offset.value)));
  if (wait > 0ms)
    return weir::verdict::retry_after(is_planted ? wait / 2 : wait, "it is throttled");
  return is_rejected && !is_retry ? weir::verdict::reject("its value ends in 00") : verdict_of(!is_retry);
}

caf::behavior receiver() {
  return {[](const weir::batch<std::string, std::string>& batch) {
    for (const auto& next : batch)
      batch.answer(next.offset, verdict_of(try_work(next, batch.epoch())));
  }};
}

void watch_fetcher(const std::stop_token& done, const weir::consumer_base& running) {
  for (std::string reported; !done.stop_requested(); std::this_thread::sleep_for(250ms)) {
    const auto status = running.status();
    if (status.counters.fetches > 0 && !status.fetcher.empty() && status.fetcher != reported) {
      reported = status.fetcher;
      write_history("fetcher " + reported + '\n');
    }
  }
}

weir::expected<void> serve(const example::program& app, const role& given, const weir::consumer_base& running) {
  return weir::publish(running.actor(), given.control, {"campaign"}).and_then([&](std::uint16_t) {
    write_history("up\n");
    const std::jthread watch{watch_fetcher, std::cref(running)};
    return app.wait_for(running);
  });
}

weir::expected<void> serve(const example::program& app, const weir::worker_node& node) {
  write_history("up\n");
  return app.wait_for(node);
}

weir::expected<void> run_actors(caf::actor_system& system, const example::program& app, const role& given) {
  auto options = app.options;
  options.guarantee = given.is_planted ? weir::guarantee::at_most_once : weir::guarantee::at_least_once;
  if (!given.is_planted)
    options.commit_period = 200ms;
  return weir::spawn_consumer<std::string, std::string>(system, options).and_then([&](const auto& running) {
    running.deliver_to(system.spawn<caf::detached>(receiver));
    return serve(app, given, running);
  });
}

weir::expected<void> run_pool(caf::actor_system& system, const example::program& app, const role& given) {
  const bool is_slow = given.mode == "slow-pool";
  const auto handle = [is_slow, is_planted = given.is_planted](const text_record& next, const weir::attempt& attempt) {
    return is_slow ? work_slowly(next, attempt, is_planted) : verdict_of(try_work(next));
  };
  if (!given.join.empty())
    return serve(app, weir::join_pool<std::string, std::string>(system, {given.join, is_slow ? 24 : 2}, handle));
  auto options = app.options;
  options.commit_period = 200ms;
  if (is_slow) {
    options.max_retry_backoff = 1s;
    options.max_attempts = given.is_planted ? 1 : 5;
    options.on_assignment = [](const weir::assignment_event& event) {
      if (event.change == weir::assignment_change::lost)
        write_history(fmt::format("lost {}\n", clock_ns()));
    };
  }
  // The campaign kills workers at will, which must not be laid on their records.
  const auto order = given.is_planted ? weir::pool_order::none : weir::pool_order::key;
  const auto pool = weir::spawn_pool<std::string, std::string>(
      system, {.order = order, .workers = is_slow ? 16 : 0, .max_losses = 100}, handle);
  if (!pool)
    return weir::fail(pool.error());
  return (given.listen.empty() ? weir::expected<std::uint16_t>{} : pool->listen(given.listen))
      .and_then([&](std::uint16_t) { return weir::spawn_consumer<std::string, std::string>(system, options); })
      .and_then([&](const auto& running) {
        pool->read(running);
        return serve(app, given, running);
      });
}

weir::region_options options_of(const role& given) {
  return {.store = weir::file_or_postgres(given.store),
          .checkpoint_period = 300ms,
          .exactly_once = given.mode != "region",
          .state_directory =
              given.state_directory.empty() ? weir::local_directory{} : weir::rocksdb_in(given.state_directory)};
}

/// A key's state is a digest of its values, which any loss, repeat or swap changes.
weir::expected<void> run_region(caf::actor_system& system, const example::program& app, const role& given) {
  const auto digest = [is_planted = given.is_planted, outside = std::map<std::string, std::int64_t>{}](
                          const text_record& next, std::int64_t& state, auto& out) mutable {
    if (!try_work(next))
      return verdict_of(false);
    auto& before = is_planted ? outside[next.key.value_or("")] : state;
    state = before = (before * 31 + std::stoll(next.value.value_or("0"))) % 1'000'000'007;
    out.emit(next.key, fmt::format("{} {} {}", next.partition, next.offset.value, state));
    return verdict_of(true);
  };
  const weir::region graph{options_of(given)};
  graph.input<std::string, std::string>()
      .per_key<std::int64_t>(
          {.name = "digests", .workers = 2, .blocks = true, .is_remote = !(given.listen + given.join).empty()}, digest)
      .to_topic(given.output);
  if (!given.join.empty())
    return serve(app, weir::join_region(system, {.address = given.join}, graph));
  return weir::spawn_region(system, app.options, graph).and_then([&](const weir::region_consumer& running) {
    return (given.listen.empty() ? weir::expected<std::uint16_t>{} : running.listen(given.listen))
        .and_then([&](std::uint16_t) { return serve(app, given, running); });
  });
}

weir::expected<void> run_join(caf::actor_system& system, const example::program& app, const role& given) {
  auto rules = options_of(given);
  rules.when_quiet = given.is_planted ? weir::go_on_after(1ms) : weir::keep_waiting;
  const weir::region graph{rules};
  campaign::add_windowed_join(graph, given.rekeys_both, [] { return verdict_of(try_luck(5'000)); });
  return weir::spawn_region(system, app.options, graph).and_then([&](const weir::region_consumer& running) {
    return serve(app, given, running);
  });
}

} // namespace

int main(int argc, char** argv) try {
  example::program app{"A process of the fault campaign."};
  role given;
  app.add_kafka_flags(app.flags);
  app.add_tls_flags(app.flags);
  example::program::add_duration(app.flags, "--ack-timeout", app.options.ack_timeout, "");
  example::program::add_size(app.flags, "--memory-budget", app.options.memory_budget, "");
  app.flags.add_option("--slow-file", slow_file,
                       "While this file exists, each record takes 10 ms, or in the slow pool ten times as long.");
  app.flags.add_option("--failing-file", failing_file, "While this file exists, each call in the slow pool fails.");
  app.flags.add_option("--dead-letter-topic", app.options.dead_letter_topic);
  app.flags.add_option("mode", given.mode)
      ->check(CLI::IsMember({"actors", "pool", "slow-pool", "region", "exactly-once", "join"}));
  app.flags.add_option("--control", given.control);
  app.flags.add_option("--listen", given.listen);
  app.flags.add_option("--join", given.join);
  app.flags.add_option("--output", given.output);
  app.flags.add_option("--store", given.store);
  app.flags.add_option("--state-dir", given.state_directory);
  app.flags.add_flag("--rekey-both", given.rekeys_both, "The join re-keys its second input too.");
  app.flags.add_option("--pollers", app.options.pollers);
  app.flags.add_option("--fetcher", app.options.fetcher)
      ->transform(
          CLI::CheckedTransformer(std::map<std::string, weir::fetcher>{{"auto", weir::fetcher::automatic},
                                                                       {"direct", weir::fetcher::direct},
                                                                       {"librdkafka", weir::fetcher::librdkafka}}));
  app.flags.add_flag("--plant", given.is_planted,
                     "Commit too early, give up key order, retry too soon and too little, keep state outside the "
                     "region, or pass quiet inputs.");
  app.options.batch_size = 100;
  app.options.metadata_refresh = 2s;
  return app.run(argc, argv, [&](caf::actor_system& system) {
    if (given.mode == "actors")
      return run_actors(system, app, given);
    if (given.mode == "join")
      return run_join(system, app, given);
    return (given.mode.ends_with("pool") ? run_pool : run_region)(system, app, given);
  });
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
