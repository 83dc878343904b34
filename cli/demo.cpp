// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "node.hpp"
#include "output.hpp"

#include <weir/runtime/kafka/sandbox.hpp>
#include <weir/weir.hpp>

#include <spdlog/spdlog.h>

#include <thread>

namespace weir::cli {

namespace {

using namespace std::chrono_literals;
using orders = batch<std::string, std::string>;

constexpr std::int32_t partitions = 4;
constexpr std::int64_t order_count = 40'000;

/// The actor system and the options that all parts of the demo use.
struct demo_setup {
  caf::actor_system* system;
  consumer_options options;
};

void print_line(const std::string& line) {
  std::ignore = print(line + '\n');
}

expected<std::string> write_orders(detail::sandbox& kafka) {
  static constexpr std::array goods{"tea", "rope", "lamp", "rice", "ink"};
  return kafka.create_topic("weir-demo", partitions).and_then([&](const std::string& topic) {
    for (std::int64_t i = 0; i < order_count; ++i)
      kafka.produce(
          {topic, static_cast<std::int32_t>(i % partitions)}, fmt::format("customer-{}", i % 100),
          fmt::format("order {}: {} x {}", i, i % 7 + 1, goods.at(static_cast<std::size_t>(i) % goods.size())));
    return kafka.flush().map([&] { return topic; });
  });
}

expected<void> print_result(const consumer_base& consumer) {
  return consumer.wait().map([&] {
    const auto status = consumer.status();
    std::int64_t committed = 0;
    for (const auto& partition : status.partitions)
      committed += partition.committed.value;
    print_line(fmt::format("   {} records acknowledged, {} committed.", status.counters.acknowledged, committed));
  });
}

expected<void> show_delivery(const demo_setup& setup) {
  print_line("\n1. Records flow to an actor. It prints the first of each partition.");
  auto options = setup.options;
  options.group_id = options.topics.front() + "-flow";
  return spawn_consumer<std::string, std::string>(*setup.system, options).and_then([&](const auto& consumer) {
    consumer.deliver_to(setup.system->spawn([]() -> caf::behavior {
      return {each_record<std::string, std::string>([](const auto& order) {
        if (order.offset == offset{0})
          print_line(fmt::format("   partition {}  {}  {}", order.partition, order.key.value_or(""),
                                 order.value.value_or("")));
      })};
    }));
    return print_result(consumer);
  });
}

/// Prints one line of progress, and returns whether records are left.
bool print_progress(const consumer_status& status, std::uint64_t budget) {
  std::uint64_t held = 0;
  auto state = partition_state::finished;
  for (const auto& partition : status.partitions) {
    held += partition.bytes;
    if (state != partition_state::waiting_for_receiver && partition.state != partition_state::finished)
      state = partition.state;
  }
  const auto done = static_cast<std::int64_t>(status.counters.acknowledged);
  if (state == partition_state::draining)
    return false;
  print_line(fmt::format("   {:>6} {:>6}   [{:<20}] {:>3} KiB   {}", done, order_count - done,
                         std::string(std::min<std::uint64_t>(held * 20 / budget, 20), '#'), held / 1024,
                         to_string(state)));
  return done < order_count;
}

expected<void> show_backpressure(const demo_setup& setup) {
  print_line("\n2. A slow actor causes backpressure. Weir keeps to a budget of 256 KiB, and fetching waits.");
  print_line("     done   left   memory budget in use             state");
  auto options = setup.options;
  options.group_id = options.topics.front() + "-slow";
  options.memory_budget = std::uint64_t{256} << 10U;
  options.batch_size = 100;
  return spawn_consumer<std::string, std::string>(*setup.system, options).and_then([&](const auto& consumer) {
    consumer.deliver_to(setup.system->spawn<caf::detached>([]() -> caf::behavior {
      return {[](const orders& slow) { std::this_thread::sleep_for(slow.raw_size() * 60us); }};
    }));
    std::this_thread::sleep_for(300ms);
    while (print_progress(consumer.status(), options.memory_budget))
      std::this_thread::sleep_for(300ms);
    return print_result(consumer);
  });
}

expected<void> apply_command(const consumer_base& consumer, const std::string& document) {
  const auto reply = consumer.apply_json(document);
  std::this_thread::sleep_for(500ms);
  print_line(fmt::format("   {:>6}   {}", consumer.status().counters.acknowledged, document));
  return reply.ok ? expected<void>{} : fail(errc::invalid_command, reply.text);
}

expected<void> show_control(const demo_setup& setup) {
  print_line("\n3. Commands steer a consumer while it runs. The count is taken half a second after each.");
  print_line("     done   command");
  const consumer_options controlled{.brokers = setup.options.brokers,
                                    .group_id = setup.options.topics.front() + "-steered",
                                    .control_input = true,
                                    .logger = setup.options.logger};
  return spawn_consumer<std::string, std::string>(*setup.system, controlled).and_then([&](const auto& consumer) {
    consumer.for_each([](const auto& /*order*/) {});
    expected<void> outcome;
    for (const auto& document : std::initializer_list<std::string>{
             R"({"action":"RATE_LIMIT","recordsPerSecond":1000})",
             R"({"action":"ADD","topicPartitionOffsets":[{"topic":")" + setup.options.topics.front() +
                 R"(","partition":0,"offset":0}]})",
             R"({"action":"PAUSE"})", R"({"action":"SEEK","offset":9900})", R"({"action":"RESUME"})"})
      outcome = outcome ? apply_command(consumer, document) : outcome;
    return outcome.and_then([&] { return consumer.stop(); });
  });
}

} // namespace

expected<void> run(const demo_command& command) {
  const auto log = spdlog::default_logger()->clone("demo");
  log->set_level(spdlog::level::warn);
  const auto kafka = detail::sandbox::open(command.brokers, {{"batch.num.messages", "500"}}, log);
  if (!kafka)
    return fail(kafka.error());
  const auto topic = write_orders(**kafka);
  if (!topic)
    return fail(topic.error());
  print_line(fmt::format("Wrote {} orders to {} partitions of {}, on {} at {}.", order_count, partitions, *topic,
                         command.brokers.empty() ? "librdkafka's mock cluster" : "Kafka", (*kafka)->brokers()));
  node_config config;
  caf::actor_system system{config};
  // Explicit partitions spare the three seconds that a group waits for more members.
  const demo_setup setup{&system,
                         {.brokers = (*kafka)->brokers(),
                          .topics = {*topic},
                          .partitions = {0, 1, 2, 3},
                          .start_position = start_position::beginning,
                          .until_end = true,
                          .logger = log}};
  return show_delivery(setup)
      .and_then([&] { return show_backpressure(setup); })
      .and_then([&] { return show_control(setup); })
      .and_then([&] { return show_crash(system, setup.options); });
}

} // namespace weir::cli
