// SPDX-License-Identifier: Apache-2.0
#include "avro_order.hpp"

#include "measure.hpp"

#include <weir/protocol/codec.hpp>
#include <weir/protocol/detail/avro/describe.hpp>
#include <weir/runtime/avro/encoder.hpp>
#include <weir/runtime/http/client.hpp>

#include <nlohmann/json.hpp>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <random>

namespace weir::bench {

avro_order make_order(std::int64_t number) {
  std::minstd_rand random{static_cast<std::uint32_t>(std::hash<std::string>{}(std::to_string(number)))};
  const auto below = [&](std::int32_t end) { return static_cast<std::int32_t>(random() >> 4U) % end; };
  const auto letters = [&](std::int32_t min, std::int32_t max) {
    std::string text(static_cast<std::size_t>(min + below(max - min + 1)), ' ');
    std::ranges::generate(text, [&] { return static_cast<char>('a' + below(26)); });
    return text;
  };
  avro_order order;
  order.id = 1'000'000'000 + number;
  order.placed += std::chrono::milliseconds{1'767'225'600'000 + number * 37};
  order.customer = fmt::format("{:08x}-0000-4000-8000-{:012x}", random(), number);
  if (below(10) > 0)
    order.email = letters(6, 16) + "@example.com";
  order.state = static_cast<order_state>(below(3));
  order.express = below(4) == 0;
  order.kilograms = below(400) / 8.0;
  order.address = {letters(16, 32), letters(5, 15), 10'000 + below(90'000)};
  order.lines.resize(1 + static_cast<std::size_t>(below(5)));
  for (auto& line : order.lines) {
    line = {letters(12, 22), 1 + below(9), 99 + below(20'000)};
    order.total.unscaled += line.quantity * line.cents;
  }
  if (below(4) == 0)
    order.coupon = letters(8, 12);
  return order;
}

std::string registry_url() {
  const auto* const url = std::getenv("SCHEMA_REGISTRY_URL"); // NOLINT(concurrency-mt-unsafe): only `main` sets any.
  if (!url)
    throw std::invalid_argument{"peers-avro needs SCHEMA_REGISTRY_URL, which `scripts/registry up DIR` prints"};
  return url;
}

std::uint32_t register_order_schema() {
  const auto reply = or_throw(detail::http::client{{}}.send({registry_url() + "/subjects/bench.Order/versions",
                                                             {{"Content-Type", "application/json"}},
                                                             nlohmann::json{{"schema", order_schema}}.dump()}));
  if (!reply.is_success())
    throw std::runtime_error{"the registry refuses the schema: " + reply.body};
  return nlohmann::json::parse(reply.body).at("id");
}

std::string encode_order(const avro_order& order, std::uint32_t schema_id) {
  namespace avro = detail::avro;
  static const auto steps = [] {
    const auto schema = or_throw(avro::parse_schema(order_schema));
    return or_throw(avro::plan_writing(or_throw(avro::bind_type(schema, avro::describe<avro_order>)), schema));
  }();
  std::string value(1, '\0');
  or_throw(codec<std::uint32_t>::encode(schema_id, value));
  or_throw(avro::encode(*steps, &order, value));
  return value;
}

} // namespace weir::bench
