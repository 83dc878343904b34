// SPDX-License-Identifier: Apache-2.0
#include "calls.hpp"

#include "support/avro_value.hpp"

namespace weir::test {

namespace {

/// Checks that reading, skipping and printing the payload all refuse it.
void check_malformed(const std::string& type, const std::string& payload, std::string_view cause) {
  BOOST_TEST_CONTEXT(type.substr(0, 100)) {
    const auto writer = parsed(record_of({"f:" + type}, "Top"));
    for (const auto& own : {writer, parsed(record_of({}, "Top"))}) {
      avro_value_shapes shapes;
      avro_value value;
      const auto result = avro::decode(*must(avro::plan_reading(writer, must(shapes.bind(own)))), payload, &value);
      BOOST_TEST(fails_with(result, errc::malformed_record, cause));
    }
    std::string json = "kept";
    BOOST_TEST(fails_with(avro::to_json(*writer, payload, json), errc::malformed_record, cause));
    BOOST_TEST(json == "kept");
  }
}

} // namespace

BOOST_AUTO_TEST_SUITE(avro_payloads)

BOOST_AUTO_TEST_CASE(numbers_of_each_length_are_read_at_any_distance_from_the_end) {
  const auto schema = record_of({R"(a:"long")", R"(b:"string")"});
  BOOST_TEST(must(payload_of(R"("long")", "-65")) == "\x81\x01");
  for (unsigned bits = 0; bits < 64; ++bits) {
    const auto ones = static_cast<std::int64_t>((std::uint64_t{1} << bits) - 1);
    for (const auto number : {ones, ~ones, ones / 3}) {
      for (const std::string& behind : {""s, "éééé"s}) {
        const auto json = R"({"a":)" + std::to_string(number) + R"(,"b":")" + behind + "\"}";
        BOOST_TEST((must(resolved<two_fields<std::int64_t, std::string>>(schema, schema, json)).a == number));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(arrays_and_maps_in_blocks_with_negative_counts_are_read_and_skipped) {
  const auto writer = record_of({"a:" + array_of(R"("int")"), "b:" + map_of(R"("int")"), R"(c:"int")"});
  const auto payload = "\3\4\2\4"
                       "\2\6"
                       "\1\2\x08"
                       "\0"
                       "\1\6\2k\2"
                       "\1\6\2l\4"
                       "\0"
                       "\x0e"s;
  two_fields<std::vector<int>, std::map<std::string, int>> both;
  must(read_into(both, record_of({"a:" + array_of(R"("int")"), "b:" + map_of(R"("int")")}), writer, payload));
  BOOST_TEST((both.a == std::vector{1, 2, 3, 4}));
  BOOST_TEST((both.b == std::map<std::string, int>{{"k", 1}, {"l", 2}}));
  two_fields<int, int> last;
  must(read_into(last, record_of({R"(a:"int","aliases":["c"])", R"(b:"int","default":0)"}),
                 record_of({"x:" + array_of(R"("int")"), "y:" + map_of(R"("int")"), R"(c:"int")"}), payload));
  BOOST_TEST(last.a == 7);
  BOOST_TEST(must(json_of(writer, payload)) == R"({"a":[1,2,3,4],"b":{"k":1,"l":2},"c":7})");
}

BOOST_AUTO_TEST_CASE(bytes_as_the_whole_schema_have_no_length) {
  const auto* const schema = R"("bytes")";
  for (const auto& raw : {""s, "\0\2raw"s, std::string(200, '\xff')}) {
    std::string value = "earlier";
    must(read_into(value, schema, schema, raw));
    BOOST_TEST(value == raw);
    std::string out = "id";
    must(avro::encode(*must(avro::plan_writing(must(binding_of<std::string>(schema)), parsed(schema))), &value, out));
    BOOST_TEST(out == "id" + raw);
    BOOST_TEST(must(payload_of(schema, must(json_of(schema, raw)))) == raw);
  }
  BOOST_TEST(must(payload_of(R"(["bytes"])", R"("aGk=")")) == "\0\4hi"s);
}

BOOST_AUTO_TEST_CASE(a_damaged_payload_is_malformed) {
  check_malformed(R"("long")", "", R"(field "f": the bytes end too early)");
  check_malformed(R"("long")", "\x80\x80", "end too early");
  check_malformed(R"("long")", std::string(9, '\xff') + "\2", "more than 64 bits");
  check_malformed(R"("long")", std::string(11, '\x80'), "more than 64 bits");
  check_malformed(R"("int")", "\x80\x80\x80\x80\x10", "more than 32 bits");
  check_malformed(R"("int")", "\2\2", "1 more byte(s) after");
  check_malformed(R"("boolean")", "\2", "neither 0 nor 1");
  check_malformed(R"("double")", "1234567", "end too early");
  check_malformed(R"("string")", "\4a", "a length is wrong");
  check_malformed(R"("bytes")", "\1a", "a length is wrong");
  check_malformed(R"(["null","int"])", "\4", "the index 2");
  check_malformed(enum_of(R"(["A"])"), "\1", "the index -1");
  check_malformed(array_of(R"("int")"), "\1\4\2\0"s, "the size that it states");
  check_malformed(array_of(R"("int")"), "\x80\x89\x7a\2", "end too early");
  decimal<0> small;
  BOOST_TEST(fails_with(read_into(small, decimal_of(9, 0), decimal_of(9, 0), "123456789"), errc::malformed_record,
                        "more digits"));
}

BOOST_AUTO_TEST_CASE(a_few_bytes_cannot_ask_for_much_work) {
  check_malformed(array_of(R"("int")"), std::string(9, '\xff') + "\1\0"s, "more than 10000000 fields and items");
  check_malformed(array_of(R"("null")"), "\x80\x89\x7a\0"s, "more than 100000 items that take no bytes");
  check_malformed(R"("Top")", "", "nested more than 100 levels");
  BOOST_TEST(
      fails_with(json_of(R"("bytes")", std::string((64 << 20) + 1, 'x')), errc::malformed_record, "longer than 64MiB"));
}

BOOST_AUTO_TEST_CASE(a_long_chain_of_names_does_not_overflow_the_stack) {
  std::vector<std::string> chain{record_of({}, "n0.R")};
  for (int i = 1; i < 600; ++i)
    chain.push_back(record_of({"f:\"n" + std::to_string(i - 1) + ".R\""}, 'n' + std::to_string(i) + ".R"));
  avro_value_shapes shapes;
  const auto own = parsed(record_of({R"(f:"R")"}));
  BOOST_TEST(fails_with(avro::plan_reading(must(avro::parse_schema(R"("n599.R")", chain)), must(shapes.bind(own))),
                        errc::schema_mismatch, "nested more than 500 levels"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test
