// SPDX-License-Identifier: Apache-2.0
// Prints a topic from an actor, as far as it reaches now. Usage: first [BROKERS [TOPIC]]
#include <weir/weir.hpp>

#include <iostream>

namespace {

caf::behavior printer() {
  return {[](const weir::batch<std::string, std::string>& batch) { // Returning acknowledges the batch.
    for (const auto& record : batch)
      std::cout << record.offset << ' ' << weir::printable(record.value.value_or("(tombstone)")) << '\n' << std::flush;
  }};
}

} // namespace

int main(int argc, char** argv) {
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};
  const weir::consumer_options options{.brokers = argc > 1 ? argv[1] : "localhost:9092",
                                       .topics = {argc > 2 ? argv[2] : "orders"},
                                       .group_id = "first",
                                       .start_position = weir::start_position::beginning,
                                       .until_end = true};
  const auto consumer = weir::spawn_consumer<std::string, std::string>(system, options);
  if (consumer)
    consumer->deliver_to(system.spawn(printer));
  const auto outcome = consumer ? consumer->wait() : weir::fail(consumer.error());
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
