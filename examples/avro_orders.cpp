// SPDX-License-Identifier: Apache-2.0
// Reads Avro orders through a schema registry, and writes each to another topic with a discount.
// Usage: avro_orders PROPERTIES_FILE FROM_TOPIC TO_TOPIC
#include <weir/protocol/avro_codec.hpp>
#include <weir/weir.hpp>

#include <iostream>

namespace {

struct order {
  std::string customer;
  std::int64_t cents = 0;
  std::optional<std::string> coupon;
};

template <class Inspector>
auto inspect(Inspector& f, order& x) {
  return f.object(x).fields(f.field("customer", x.customer), f.field("cents", x.cents), f.field("coupon", x.coupon));
}

} // namespace

template <>
struct weir::codec<order> : weir::avro_codec<order> {
  static constexpr auto schema = R"({
    "type": "record", "name": "shop.Order",
    "fields": [{"name": "customer", "type": "string"},
               {"name": "cents", "type": "long"},
               {"name": "coupon", "type": ["null", "string"], "default": null}]})";
};

namespace {

weir::expected<void> give_discounts(const std::string& file, const std::string& from, const std::string& to) {
  caf::actor_system_config config;
  weir::register_types(config);
  caf::actor_system system{config};
  const auto producer = weir::spawn_producer(system, {.topic = to, .properties_file = file});
  if (!producer)
    return weir::fail(producer.error());
  const weir::consumer_options options{.topics = {from},
                                       .group_id = "discounts",
                                       .start_position = weir::start_position::beginning,
                                       .until_end = true,
                                       .properties_file = file};
  return weir::consume<std::string, order>(options, [&](const weir::record<std::string, order>& next) {
    auto changed = next.value;
    if (changed && !changed->coupon) {
      changed->cents -= changed->cents / 10;
      changed->coupon = "WELCOME";
    }
    return producer->send(weir::outgoing<std::string, order>{next.key, changed});
  });
}

} // namespace

int main(int argc, char** argv) {
  if (argc != 4) {
    std::cerr << "usage: avro_orders PROPERTIES_FILE FROM_TOPIC TO_TOPIC\n";
    return 2;
  }
  const auto outcome = give_discounts(argv[1], argv[2], argv[3]);
  if (!outcome)
    std::cerr << outcome.error().message << '\n';
  return outcome ? 0 : 1;
}
