// SPDX-License-Identifier: Apache-2.0
// Sends each record as a notification through a gateway that is slow and sometimes fails. The gateway is simulated: it
// takes its time, and then prints the notification.
#include "program.hpp"

#include <condition_variable>
#include <random>

using namespace std::chrono_literals;
using notification = weir::record<std::string, std::string>;

namespace {

struct gateway {
  enum class answer : std::uint8_t { sent, cancelled, failed, throttled };

  std::chrono::milliseconds latency{100};
  int failure_percent = 0;

  [[nodiscard]] answer send(const notification& next, const std::stop_token& stop) const {
    std::mutex mutex;
    std::unique_lock lock{mutex};
    std::condition_variable_any{}.wait_for(lock, stop, latency, [] { return false; });
    if (stop.stop_requested())
      return answer::cancelled;
    if (std::random_device random; std::uniform_int_distribution{0, 99}(random) < failure_percent)
      return random() % 10 == 0 ? answer::throttled : answer::failed;
    const auto line = weir::printable(next.topic + ' ' + next.key.value_or("-") + ' ' + next.value.value_or("")) + '\n';
    return std::fputs(line.c_str(), stdout) >= 0 && std::fflush(stdout) == 0 ? answer::sent : answer::failed;
  }
};

weir::verdict notify(const gateway& sms, const notification& next, const weir::attempt& attempt) {
  if (!next.key || !next.value)
    return weir::verdict::reject("it has no recipient or no text");
  switch (sms.send(next, attempt.stop)) {
    case gateway::answer::sent:
      return weir::verdict::done();
    case gateway::answer::throttled:
      return weir::verdict::retry_after(attempt.number * 1s, "the gateway throttles this recipient");
    default:
      return weir::verdict::retry("the gateway has not sent it");
  }
}

} // namespace

int main(int argc, char** argv) try {
  example::program app{"Sends notifications in the order of each recipient, the urgent ones first."};
  gateway sms;
  weir::pool_options pool_options{.workers = 8};
  std::string urgent;
  std::string listen;
  std::string join;
  std::string control;
  app.add_kafka_flags(app.flags);
  app.add_tls_flags(app.flags);
  app.flags.add_option("--urgent", urgent, "A topic that goes before those of --topic.");
  app.flags.add_option("--dead-letter-topic", app.options.dead_letter_topic, "Takes what cannot be sent.");
  app.flags.add_option("--workers", pool_options.workers, "The threads in this process; 8 if absent.");
  app.flags.add_option("--listen", listen, "Where worker nodes join: HOST:PORT.");
  app.flags.add_option("--join", join, "Work for the process that listens at HOST:PORT, and read no topic.");
  app.flags.add_option("--control-listen", control, "Where weir ctl and weir top connect: HOST:PORT.");
  app.flags.add_option("--fail", sms.failure_percent, "The percentage of calls that fail.")->check(CLI::Range(0, 100));
  example::program::add_duration(app.flags, "--work", sms.latency, "The time that a call takes; 100ms if absent.");

  const auto handler = [&sms](const notification& next, const weir::attempt& attempt) {
    return notify(sms, next, attempt);
  };

  return app.run(argc, argv, [&](caf::actor_system& system) -> weir::expected<void> {
    if (!join.empty())
      return app.wait_for(weir::join_pool<std::string, std::string>(system, {join, pool_options.workers}, handler));

    auto& options = app.options;
    options.control_input = !control.empty() && !options.until_end;
    if (!urgent.empty()) {
      for (const auto& topic : std::exchange(options.topics, {}))
        options.priorities[topic] = 1;
      options.priorities[urgent] = 2;
      options.priority_mode = weir::priority_mode::strict;
    }
    const auto pool = weir::spawn_pool<std::string, std::string>(system, pool_options, handler);
    if (!pool)
      return weir::fail(pool.error());
    if (!listen.empty())
      if (auto listening = pool->listen(listen).map(example::say_port); !listening)
        return listening;
    const auto consumer = weir::spawn_consumer<std::string, std::string>(system, options);
    if (!consumer)
      return weir::fail(consumer.error());
    if (!control.empty())
      if (auto published = weir::publish(consumer->actor(), control).map(example::say_port); !published)
        return published;
    pool->read(*consumer);
    return app.wait_for(*consumer);
  });
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
