// SPDX-License-Identifier: Apache-2.0
#include "demo.hpp"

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

/// What the scenes share.
struct stage {
  caf::actor_system* system;
  consumer_options options;
};

void say(const std::string& line) {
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

expected<void> say_result(const consumer_base& consumer) {
  return consumer.wait().map([&] {
    const auto status = consumer.status();
    std::int64_t committed = 0;
    for (const auto& partition : status.partitions)
      committed += partition.committed.value;
    say(fmt::format("   {} records acknowledged, {} committed.", status.counters.acknowledged, committed));
  });
}

expected<void> show_flow(const stage& set) {
  say("\n1. Records flow to an actor. It prints the first of each partition.");
  auto options = set.options;
  options.group_id = options.topics.front() + "-flow";
  return spawn_consumer<std::string, std::string>(*set.system, options).and_then([&](const auto& consumer) {
    consumer.deliver_to(set.system->spawn([]() -> caf::behavior {
      return {each_record<std::string, std::string>([](const auto& order) {
        if (order.offset == offset{0})
          say(fmt::format("   partition {}  {}  {}", order.partition, order.key.value_or(""),
                          order.value.value_or("")));
      })};
    }));
    return say_result(consumer);
  });
}

/// Returns whether there is more to come.
bool say_progress(const consumer_status& status, std::uint64_t budget) {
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
  say(fmt::format("   {:>6} {:>6}   [{:<20}] {:>3} KiB   {}", done, order_count - done,
                  std::string(std::min<std::uint64_t>(held * 20 / budget, 20), '#'), held / 1024, to_string(state)));
  return done < order_count;
}

expected<void> show_backpressure(const stage& set) {
  say("\n2. A slow actor causes backpressure. Weir holds at most 256 KiB, and the rest waits in Kafka.");
  say("     done   left   memory budget in use             state");
  auto options = set.options;
  options.group_id = options.topics.front() + "-slow";
  options.memory_budget = std::uint64_t{256} << 10U;
  options.batch_size = 100;
  return spawn_consumer<std::string, std::string>(*set.system, options).and_then([&](const auto& consumer) {
    consumer.deliver_to(set.system->spawn<caf::detached>([]() -> caf::behavior {
      return {[](const orders& slow) { std::this_thread::sleep_for(slow.raw_size() * 60us); }};
    }));
    std::this_thread::sleep_for(300ms);
    while (say_progress(consumer.status(), options.memory_budget))
      std::this_thread::sleep_for(300ms);
    return say_result(consumer);
  });
}

expected<void> apply_desired(const consumer_base& consumer, const std::string& document) {
  const auto reply = consumer.apply_json(document);
  std::this_thread::sleep_for(500ms);
  say(fmt::format("   {:>6}   {}", consumer.status().counters.acknowledged, document));
  return reply.ok ? expected<void>{} : fail(errc::invalid_command, reply.text);
}

expected<void> show_control(const stage& set) {
  say("\n3. Commands steer a consumer while it runs. The count is taken half a second after each.");
  say("     done   command");
  const consumer_options controlled{.brokers = set.options.brokers,
                                    .group_id = set.options.topics.front() + "-steered",
                                    .control_input = true,
                                    .logger = set.options.logger};
  return spawn_consumer<std::string, std::string>(*set.system, controlled).and_then([&](const auto& consumer) {
    consumer.for_each([](const auto& /*order*/) {});
    expected<void> outcome;
    for (const auto& document : std::initializer_list<std::string>{
             R"({"action":"RATE_LIMIT","recordsPerSecond":1000})",
             R"({"action":"ADD","topicPartitionOffsets":[{"topic":")" + set.options.topics.front() +
                 R"(","partition":0,"offset":0}]})",
             R"({"action":"PAUSE"})", R"({"action":"SEEK","offset":9900})", R"({"action":"RESUME"})"})
      outcome = outcome ? apply_desired(consumer, document) : outcome;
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
  say(fmt::format("Wrote {} orders to {} partitions of {}, on {} at {}.", order_count, partitions, *topic,
                  command.brokers.empty() ? "librdkafka's mock cluster" : "Kafka", (*kafka)->brokers()));
  node_config config;
  caf::actor_system system{config};
  // Explicit partitions spare the three seconds that a group waits for more members.
  const stage set{&system,
                  {.brokers = (*kafka)->brokers(),
                   .topics = {*topic},
                   .partitions = {0, 1, 2, 3},
                   .start_position = start_position::beginning,
                   .until_end = true,
                   .logger = log}};
  return show_flow(set)
      .and_then([&] { return show_backpressure(set); })
      .and_then([&] { return show_control(set); })
      .and_then([&] { return show_crash(system, set.options); });
}

} // namespace weir::cli
