// SPDX-License-Identifier: Apache-2.0
// Avro's schemas, payloads and JSON form. An input is a writer's schema, a reader's and the data, on three lines.
#include "../support/avro_value.hpp"
#include "invariant.hpp"

#include <weir/runtime/avro/decoder.hpp>
#include <weir/runtime/avro/encoder.hpp>
#include <weir/runtime/avro/json.hpp>

using namespace weir;
using weir::fuzz::require;
namespace avro = detail::avro;

namespace {

std::string_view take_line(std::string_view& rest) {
  const auto line = rest.substr(0, rest.find('\n'));
  rest.remove_prefix(std::min(line.size() + 1, rest.size()));
  return line;
}

/// Only the JSON form limits a decimal's digits, and its own length.
bool is_past_limit(const expected<bool>& printed) {
  const auto says = [&](std::string_view words) { return printed.error().message.find(words) != std::string::npos; };
  return !printed && (says("more than 100") || says("longer than"));
}

/// Reads the payload as the type of `own`, and writes that in each schema. Returns nothing if `own` does not bind.
std::optional<bool> read_and_write(std::string_view payload, const avro::schema_ptr& writer,
                                   const avro::schema_ptr& own, const avro::schema_ptr& other) {
  test::avro_value_shapes shapes;
  const auto binding = shapes.bind(own);
  const auto reading = binding ? avro::plan_reading(writer, *binding) : fail(binding.error());
  require(!binding || reading || own != writer, "a schema can read itself");
  if (!reading)
    return std::nullopt;
  test::avro_value value;
  if (!avro::decode(**reading, payload, &value))
    return false;
  for (const auto& target : {own, other}) {
    std::string out;
    std::string json;
    if (const auto writing = avro::plan_writing(*binding, target); writing && avro::encode(**writing, &value, out)) {
      const auto printed = avro::to_json(*target, out, json);
      require(printed || is_past_limit(printed), "what is written is valid");
    }
  }
  return true;
}

void check_payload(std::string_view payload, const avro::schema_ptr& writer, const avro::schema_ptr& reader) {
  std::string json;
  const auto is_exact = avro::to_json(*writer, payload, json);
  // An `avro_value` is large, so it gets no value that is near the limits.
  if (json.size() > 100'000 || is_past_limit(is_exact))
    return;
  require(!read_and_write(payload, writer, writer, reader).value_or(false) || is_exact.has_value(),
          "what is read can be printed");
  require(!read_and_write(payload, writer, reader, writer).value_or(false) || is_exact.has_value(),
          "what is skipped is checked");
  if (!is_exact.value_or(false))
    return;
  std::string again;
  std::string json_again;
  require(avro::from_json(*writer, json, again) && avro::to_json(*writer, again, json_again),
          "exact JSON is taken back", json);
  require(json_again == json, "JSON makes the round trip", json);
}

} // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  auto rest = fuzz::text_of(data, size);
  const std::array first{std::string{take_line(rest)}};
  const auto second = take_line(rest);
  const auto writer = avro::parse_schema(first[0]);
  if (!writer)
    return 0;
  auto reader = avro::parse_schema(second);
  reader = reader ? reader : avro::parse_schema(second, first);
  check_payload(rest, *writer, reader.value_or(*writer));
  if (std::string payload; avro::from_json(**writer, rest, payload)) {
    std::string json;
    const auto printed = avro::to_json(**writer, payload, json);
    require(printed || is_past_limit(printed), "what JSON gives is valid");
    check_payload(payload, *writer, reader.value_or(*writer));
  }
  return 0;
}
