// SPDX-License-Identifier: Apache-2.0
// Spreads a topic over worker processes, in key order.
#include "program.hpp"

int main(int argc, char** argv) try {
  example::program fanout{"Spreads a topic over worker processes, in key order."};
  std::string address;
  weir::join_options join;
  std::chrono::milliseconds work{1};
  auto& source = *fanout.flags.require_subcommand(1)->add_subcommand("source", "Read from Kafka.");
  fanout.add_kafka_flags(source);
  source.add_option("--listen", address, "Where workers join: HOST:PORT.")->required();
  fanout.add_tls_flags(source);
  auto& worker = *fanout.flags.add_subcommand("worker", "Work for a source.");
  worker.add_option("--join", join.address, "Where the source listens: HOST:PORT.")->required();
  worker.add_option("--workers", join.workers, "The threads in this process; 1 if absent.");
  example::program::add_duration(worker, "--work", work, "The time that each record takes; 1ms if absent.");
  fanout.add_tls_flags(worker);

  const auto handle = [&work](const weir::record<std::string, std::string>& next) {
    std::this_thread::sleep_for(work);
    const auto line = std::to_string(next.partition) + ' ' + std::to_string(next.offset.value) + '\n';
    if (std::fputs(line.c_str(), stdout) < 0 || std::fflush(stdout) != 0)
      return weir::verdict::try_later("its worker cannot write");
    return weir::verdict::done();
  };

  return fanout.run(argc, argv, [&](caf::actor_system& system) -> weir::expected<void> {
    if (worker.parsed())
      return fanout.wait_for(weir::join_pool<std::string, std::string>(system, join, handle));

    const auto pool =
        weir::spawn_pool<std::string, std::string>(system, {.order = weir::pool_order::key, .workers = 0}, handle);
    if (!pool)
      return weir::fail(pool.error());
    return pool->listen(address)
        .map(example::say_port)
        .and_then([&] { return weir::spawn_consumer<std::string, std::string>(system, fanout.options); })
        .and_then([&](const auto& consumer) {
          pool->read(consumer);
          return fanout.wait_for(consumer);
        });
  });
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
