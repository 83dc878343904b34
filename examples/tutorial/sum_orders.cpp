// SPDX-License-Identifier: Apache-2.0
// Writes each customer's running total to the topic `totals`, exactly once. Usage: sum_orders BROKERS [--until-end]
#include <weir/weir.hpp>

#include <iostream>

namespace {

using order = weir::record<std::string, std::int64_t>;

weir::verdict add_order(const order& next, std::int64_t& total, weir::output<std::string, std::int64_t>& out) {
  const auto cents = next.value.value_or(0);
  if (cents < 0 || cents > 1'000'000)
    return weir::verdict::reject("the amount is out of range");
  total += cents;
  out.emit(next.key, total);
  return weir::verdict::done();
}

weir::expected<void> sum_orders(caf::actor_system& system, const std::string& brokers, bool until_end) {
  const weir::region region{{.store = "totals.db"}};
  region.input<std::string, std::int64_t>().per_key<std::int64_t>({"totals"}, add_order).to_topic("totals");

  const weir::consumer_options options{
      .brokers = brokers, .topics = {"orders"}, .group_id = "sums", .until_end = until_end};
  const auto running = weir::spawn_region(system, options, region);
  if (!running)
    return weir::fail(running.error());
  return running->wait();
}

} // namespace

int main(int argc, char** argv) {
  const bool until_end = argc == 3 && std::string_view{argv[2]} == "--until-end";
  if (argc != 2 && !until_end) {
    std::cerr << "usage: sum_orders BROKERS [--until-end]\n";
    return 2;
  }
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};
  const auto outcome = sum_orders(system, argv[1], until_end);
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
