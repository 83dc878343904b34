// SPDX-License-Identifier: Apache-2.0
// Sums int64 amounts by customer in a plain loop, without an actor system. Usage: blocking BROKERS TOPIC
#include <weir/weir.hpp>

#include <iostream>

namespace {

struct order {
  std::string customer;
  std::int64_t cents = 0;
};

weir::expected<void> print_totals(weir::reader<std::string, std::int64_t> records) {
  const auto to_order = weir::into<order>(weir::key_to(&order::customer), weir::value_to(&order::cents));
  std::map<std::string, std::int64_t> totals;
  for (const auto& record : records) {
    const order next = to_order(record);
    totals[next.customer] += next.cents;
  }
  return records.close().map([&] { // After an error, such as a malformed record, the totals would be partial.
    for (const auto& [customer, cents] : totals)
      std::cout << weir::printable(customer) << ' ' << cents << '\n';
  });
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: blocking BROKERS TOPIC\n";
    return 2;
  }
  const weir::consumer_options options{
      .brokers = argv[1], .topics = {argv[2]}, .start_position = weir::start_position::beginning, .until_end = true};
  const auto outcome = weir::open_reader<std::string, std::int64_t>(options).and_then(print_totals);
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
