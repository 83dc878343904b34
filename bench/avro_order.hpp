// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "tally.hpp"

#include <weir/protocol/avro_inspector.hpp>
#include <weir/protocol/avro_types.hpp>

#include <chrono>

/// The records of the scenario `peers-avro`, which have about 200 bytes in Avro.
namespace weir::bench {

inline constexpr std::string_view order_schema = R"({"type": "record", "name": "bench.Order", "fields": [
  {"name": "id", "type": "long"},
  {"name": "placed", "type": {"type": "long", "logicalType": "timestamp-millis"}},
  {"name": "customer", "type": {"type": "string", "logicalType": "uuid"}},
  {"name": "email", "type": ["null", "string"]},
  {"name": "state", "type": {"type": "enum", "name": "State", "symbols": ["OPEN", "PAID", "SENT"]}},
  {"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 12, "scale": 2}},
  {"name": "express", "type": "boolean"},
  {"name": "kilograms", "type": "double"},
  {"name": "address", "type": {"type": "record", "name": "Address", "fields": [
    {"name": "street", "type": "string"}, {"name": "city", "type": "string"}, {"name": "zip", "type": "int"}]}},
  {"name": "lines", "type": {"type": "array", "items": {"type": "record", "name": "Line", "fields": [
    {"name": "product", "type": "string"}, {"name": "quantity", "type": "int"}, {"name": "cents", "type": "long"}]}}},
  {"name": "coupon", "type": ["null", "string"]}]})";

enum class order_state : std::uint8_t { open, paid, sent };

struct order_address {
  std::string street;
  std::string city;
  std::int32_t zip = 0;
};

struct order_line {
  std::string product;
  std::int32_t quantity = 0;
  std::int64_t cents = 0;
};

struct avro_order {
  std::int64_t id = 0;
  std::chrono::sys_time<std::chrono::milliseconds> placed;
  std::string customer;
  std::optional<std::string> email;
  order_state state = order_state::open;
  decimal<2> total;
  bool express = false;
  double kilograms = 0;
  order_address address;
  std::vector<order_line> lines;
  std::optional<std::string> coupon;
};

inline bool inspect(avro_inspector& f, order_address& x) {
  return f.object(x).fields(f.field("street", x.street), f.field("city", x.city), f.field("zip", x.zip));
}

inline bool inspect(avro_inspector& f, order_line& x) {
  return f.object(x).fields(f.field("product", x.product), f.field("quantity", x.quantity), f.field("cents", x.cents));
}

inline bool inspect(avro_inspector& f, avro_order& x) {
  return f.object(x).fields(f.field("id", x.id), f.field("placed", x.placed), f.field("customer", x.customer),
                            f.field("email", x.email), f.field("state", x.state), f.field("total", x.total),
                            f.field("express", x.express), f.field("kilograms", x.kilograms),
                            f.field("address", x.address), f.field("lines", x.lines), f.field("coupon", x.coupon));
}

/// An order's part in a checksum, which depends on each field. AvroPeer.java computes the same.
inline std::int64_t weight_of(const avro_order& order) {
  const auto of_optional = [](const std::optional<std::string>& text) { return text ? weight_of(*text) : 0; };
  auto sum = order.id + order.placed.time_since_epoch().count() + weight_of(order.customer) + of_optional(order.email) +
             static_cast<int>(order.state) + order.total.unscaled + (order.express ? 1 : 0) +
             static_cast<std::int64_t>(order.kilograms * 8) + weight_of(order.address.street) +
             weight_of(order.address.city) + order.address.zip + of_optional(order.coupon);
  for (const auto& line : order.lines)
    sum += weight_of(line.product) + line.quantity + line.cents;
  return sum & 0xfff;
}

/// The orders differ in their lengths, branches and numbers of lines, so that a processor cannot predict those.
avro_order make_order(std::int64_t number);

/// Gives `SCHEMA_REGISTRY_URL`, which bench/run sets and the readers' processes inherit.
std::string registry_url();

/// Gives the schema's id.
std::uint32_t register_order_schema();

/// Writes a value as Confluent's serialisers do.
std::string encode_order(const avro_order& order, std::uint32_t schema_id);

} // namespace weir::bench
