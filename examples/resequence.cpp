// SPDX-License-Identifier: Apache-2.0

// Copies one topic into another, in the order of the number that each value starts with.
#include "program.hpp"

#include <caf/event_based_actor.hpp>

#include <charconv>

namespace {

using text = weir::record<std::string, std::string>;

std::optional<std::int64_t> number_of(const text& next) {
  const auto value = next.value.value_or("");
  std::int64_t number = 0;
  if (std::from_chars(value.data(), value.data() + value.size(), number).ec != std::errc{})
    return std::nullopt;
  return number;
}

/// Kafka orders records within a partition only, so all go to the first. The producer's reply acknowledges the batch.
caf::behavior copy_to(caf::event_based_actor* self, const caf::actor& producer) {
  return {[self, producer](const weir::batch<std::string, std::string>& records) {
    weir::record_set copies;
    for (const auto& next : records)
      copies.add(weir::outgoing<std::string, std::string>{next.key, next.value, {}, 0, next.timestamp, next.headers});
    self->make_response_promise().delegate(producer, std::move(copies));
  }};
}

} // namespace

int main(int argc, char** argv) try {
  example::program app{"Copies one topic into another, in the order of the number that each value starts with."};
  std::string output;
  weir::resequence_options order;
  app.add_kafka_flags(app.flags);
  app.flags.add_option("--output", output, "The topic to write.")->required();
  example::program::add_duration(app.flags, "--gap-timeout", order.timeout,
                                 "The wait for a missing number; 1s if absent.");

  return app.run(argc, argv, [&](caf::actor_system& system) -> weir::expected<void> {
    const auto producer = weir::spawn_producer(
        system, {.brokers = app.options.brokers, .topic = output, .properties = app.options.properties});
    if (!producer)
      return weir::fail(producer.error());
    const auto ordered = weir::spawn_resequencer<std::string, std::string>(system, order, number_of);
    if (!ordered)
      return weir::fail(ordered.error());
    return weir::spawn_consumer<std::string, std::string>(system, app.options).and_then([&](const auto& consumer) {
      ordered->deliver_to(system.spawn(copy_to, producer->actor()));
      ordered->read(consumer);
      return app.wait_for(consumer);
    });
  });
} catch (const std::exception& thrown) {
  std::cerr << thrown.what() << '\n';
  return 1;
}
