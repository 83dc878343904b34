// SPDX-License-Identifier: Apache-2.0
// Prints JSON orders, such as {"customer":"ann","cents":450}, and sends the bad ones to a dead-letter topic.
// Usage: check_orders BROKERS TOPIC DEAD_LETTER_TOPIC
#include <weir/protocol/json_codec.hpp>
#include <weir/weir.hpp>

#include <iostream>

namespace {

struct order {
  std::string customer;
  std::int64_t cents = 0;

  NLOHMANN_DEFINE_TYPE_INTRUSIVE(order, customer, cents)
};

} // namespace

template <>
struct weir::codec<order> : weir::json_codec<order> {};

namespace {

weir::verdict print_order(const weir::record<std::string, order>& next) {
  if (!next.value || next.value->cents <= 0)
    return weir::verdict::reject("the order has no positive amount");
  if (!(std::cout << weir::printable(next.value->customer) << ' ' << next.value->cents << '\n' << std::flush))
    return weir::verdict::try_later("cannot write");
  return weir::verdict::done();
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: check_orders BROKERS TOPIC DEAD_LETTER_TOPIC\n";
    return 2;
  }
  weir::consumer_options options{.brokers = argv[1],
                                 .topics = {argv[2]},
                                 .group_id = "check-orders",
                                 .start_position = weir::start_position::beginning,
                                 .until_end = true,
                                 .dead_letter_topic = argv[3]};
  options.on_assignment = [](const weir::assignment_event& event) {
    if (event.change == weir::assignment_change::assigned)
      std::cerr << "assigned " << event.partitions.size() << " partitions\n";
  };
  const auto outcome = weir::consume<std::string, order>(options, print_order);
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
