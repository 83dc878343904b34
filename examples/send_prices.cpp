// SPDX-License-Identifier: Apache-2.0
// Sends three prices, of a type with a codec of its own. Usage: send_prices BROKERS TOPIC
#include <weir/weir.hpp>

#include <charconv>
#include <iostream>

namespace {

struct price {
  std::int64_t cents = 0;
};

} // namespace

/// A price is in Kafka as decimal text.
template <>
struct weir::codec<price> {
  static weir::expected<void> encode(const price& value, std::string& out) {
    out = std::to_string(value.cents);
    return {};
  }

  static weir::expected<void> decode(std::string_view bytes, price& out) {
    const auto [end, problem] = std::from_chars(bytes.begin(), bytes.end(), out.cents);
    if (problem != std::errc{} || end != bytes.end())
      return weir::fail(weir::errc::malformed_record, "it is not a number of cents");
    return {};
  }
};

namespace {

using priced_item = weir::outgoing<std::string, price>;

weir::expected<void> send_prices(const weir::producer& producer) {
  // `send` waits until Kafka has confirmed the record.
  const auto tea = producer.send(priced_item{.key = "tea", .value = price{450}});
  if (!tea)
    return weir::fail(tea.error());
  std::cout << "tea is at offset " << tea->offset << " of partition " << tea->partition << '\n';

  // A set carries many records, and `send_async` returns a future of the result.
  weir::record_set more;
  more.add(priced_item{.key = "coffee", .value = price{300}});
  more.add(priced_item{.key = "cake", .value = price{520}});
  auto pending = producer.send_async(std::move(more));
  const auto report = pending.get();
  if (!report)
    return weir::fail(report.error());
  std::cout << report->records.size() << " more are delivered\n";
  return producer.stop();
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: send_prices BROKERS TOPIC\n";
    return 2;
  }
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};
  const auto outcome = weir::spawn_producer(system, {.brokers = argv[1], .topic = argv[2]}).and_then(send_prices);
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
