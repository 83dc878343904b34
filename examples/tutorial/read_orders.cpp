// SPDX-License-Identifier: Apache-2.0
// Prints the orders that the group `readers` has not seen yet, from an actor. Usage: read_orders BROKERS
#include <weir/weir.hpp>

#include <iostream>

namespace {

caf::behavior printer() {
  return {[](const weir::batch<std::string, std::int64_t>& orders) {
    for (const auto& order : orders)
      std::cout << order.offset << ' ' << weir::printable(order.key.value_or("")) << ' ' << order.value.value_or(0)
                << '\n';
    std::cout.flush();
  }}; // Returning from the handler acknowledges the batch.
}

weir::expected<void> read_orders(caf::actor_system& system, const std::string& brokers) {
  const weir::consumer_options options{.brokers = brokers,
                                       .topics = {"orders"},
                                       .group_id = "readers",
                                       .start_position = weir::start_position::beginning,
                                       .until_end = true};
  const auto consumer = weir::spawn_consumer<std::string, std::int64_t>(system, options);
  if (!consumer)
    return weir::fail(consumer.error());
  consumer->deliver_to(system.spawn(printer));
  return consumer->wait();
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::cerr << "usage: read_orders BROKERS\n";
    return 2;
  }
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};
  const auto outcome = read_orders(system, argv[1]);
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
