// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "support/checks.hpp"

#include <weir/protocol/detail/avro/describe.hpp>
#include <weir/protocol/record.hpp>
#include <weir/runtime/avro/decoder.hpp>
#include <weir/runtime/avro/encoder.hpp>
#include <weir/runtime/avro/json.hpp>

/// The Avro codec's functions, on schemas as text.
namespace weir::test {

namespace avro = detail::avro;
using namespace std::string_literals;

inline avro::schema_ptr parsed(std::string_view text) {
  return must(avro::parse_schema(text));
}

/// Takes each field as `NAME:TYPE`, where further attributes may follow the type.
inline std::string record_of(const std::vector<std::string>& fields, const std::string& name = "R") {
  std::string list;
  for (const auto& next : fields) {
    const auto colon = next.find(':');
    list += (list.empty() ? R"({"name":")" : R"(,{"name":")") + next.substr(0, colon) + R"(","type")" +
            next.substr(colon) + '}';
  }
  return R"({"type":"record","name":")" + name + R"(","fields":[)" + list + "]}";
}

inline std::string logical_of(const std::string& base, const std::string& name) {
  return R"({"type":")" + base + R"(","logicalType":")" + name + "\"}";
}

/// With a size, it is a fixed type.
inline std::string decimal_of(int precision, int scale, int size = 0) {
  return (size == 0 ? R"({"type":"bytes")" : R"({"type":"fixed","name":"D","size":)" + std::to_string(size)) +
         R"(,"logicalType":"decimal","precision":)" + std::to_string(precision) + R"(,"scale":)" +
         std::to_string(scale) + '}';
}

inline std::string array_of(const std::string& items) {
  return R"({"type":"array","items":)" + items + '}';
}

inline std::string map_of(const std::string& values) {
  return R"({"type":"map","values":)" + values + '}';
}

inline std::string enum_of(const std::string& symbols) {
  return R"({"type":"enum","name":"E","symbols":)" + symbols + '}';
}

inline expected<std::string> payload_of(std::string_view schema, std::string_view json) {
  std::string out;
  return avro::from_json(*parsed(schema), json, out).map([&] { return out; });
}

inline expected<std::string> json_of(std::string_view schema, std::string_view payload) {
  std::string out;
  return avro::to_json(*parsed(schema), payload, out).map([&](bool /*is_exact*/) { return out; });
}

template <class T>
expected<avro::binding_ptr> binding_of(std::string_view own) {
  return avro::bind_type(parsed(own), avro::describe<T>);
}

template <class T>
expected<void> read_into(T& out, std::string_view own, std::string_view writer, std::string_view payload) {
  const auto plan = avro::plan_reading(parsed(writer), must(binding_of<T>(own)));
  return plan ? avro::decode(**plan, payload, &out) : fail(plan.error());
}

/// Reads a value that is given as JSON in the writer's schema.
template <class T>
expected<T> resolved(std::string_view own, std::string_view writer, std::string_view json) {
  T out{};
  const auto result = read_into(out, own, writer, must(payload_of(writer, json)));
  return result ? expected<T>{std::move(out)} : fail(result.error());
}

/// Writes a value in the schema `target`, and gives it as JSON.
template <class T>
expected<std::string> written(const T& value, std::string_view own, std::string_view target) {
  std::string out;
  const auto plan = avro::plan_writing(must(binding_of<T>(own)), parsed(target));
  const auto result = plan ? avro::encode(**plan, &value, out) : fail(plan.error());
  BOOST_TEST((result || out.empty()));
  return result ? json_of(target, out) : fail(result.error());
}

/// A struct of the fields `a` and `b`.
template <class A, class B>
struct two_fields {
  A a{};
  B b{};

  friend bool inspect(avro_inspector& f, two_fields& x) {
    return f.object(x).fields(f.field("a", x.a), f.field("b", x.b));
  }
};

} // namespace weir::test
