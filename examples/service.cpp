// SPDX-License-Identifier: Apache-2.0
// A consumer as it runs in production: it takes its settings from a properties file, serves metrics, probes and
// commands, and stops cleanly on SIGINT and SIGTERM. SIGUSR1 pauses it, and SIGUSR2 resumes it.
// Usage: service PROPERTIES_FILE TOPIC METRICS_ADDRESS CONTROL_ADDRESS
#include <weir/actors/monitor.hpp>
#include <weir/weir.hpp>

#include <csignal>
#include <iostream>
#include <thread>

namespace {

void print_size(const weir::record_view& next) {
  std::cout << next.partition << ' ' << next.offset << ' ' << next.value.value_or("").size() << '\n' << std::flush;
}

void obey_signal(const weir::consumer_base& consumer, int number) {
  if (number == SIGINT || number == SIGTERM)
    consumer.request_stop();
  else if (const auto applied = number == SIGUSR1 ? consumer.pause() : consumer.resume(); !applied)
    std::cerr << applied.error().message << '\n';
}

weir::expected<void> serve(caf::actor_system& system, char** argv, const sigset_t& signals) {
  const weir::consumer_options options{.topics = {argv[2]}, .group_id = "service", .properties_file = argv[1]};
  const auto consumer = weir::spawn_consumer<std::string, std::string>(system, options);
  if (!consumer)
    return weir::fail(consumer.error());

  weir::monitor monitor;
  const auto listening = monitor.watch(*consumer, "service")
                             .and_then([&] { return monitor.listen(argv[3]); })
                             .and_then([&](auto /*port*/) { return weir::publish(consumer->actor(), argv[4]); });
  if (!listening)
    return weir::fail(listening.error());

  consumer->for_each(print_size);
  const std::jthread signal_thread{[&](const std::stop_token& done) {
    for (const timespec interval{0, 50'000'000}; !done.stop_requested();)
      if (const int number = sigtimedwait(&signals, nullptr, &interval); number > 0)
        obey_signal(*consumer, number);
  }};
  return consumer->wait();
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 5) {
    std::cerr << "usage: service PROPERTIES_FILE TOPIC METRICS_ADDRESS CONTROL_ADDRESS\n";
    return 2;
  }
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2})
    sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr); // Every later thread inherits this, so it comes first.

  caf::actor_system_config config;
  weir::register_types(config);
  const auto outcome = weir::use_network(config).and_then([&] {
    caf::actor_system system{config};
    return serve(system, argv, signals);
  });
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
