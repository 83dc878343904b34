// SPDX-License-Identifier: Apache-2.0
#include "calls.hpp"

namespace weir::test {

namespace {

bool is_exact_in_json(const std::string& schema, const std::string& payload) {
  std::string json;
  return must(avro::to_json(*parsed(schema), payload, json));
}

/// Gives the JSON as it is printed after it was written.
std::string reprinted(const std::string& schema, const std::string& json) {
  return must(json_of(schema, must(payload_of(schema, json))));
}

judgement is_not_taken(const std::string& schema, const std::string& json, std::string_view cause) {
  return fails_with(payload_of(schema, json), errc::malformed_record, cause);
}

} // namespace

BOOST_AUTO_TEST_SUITE(avro_json_form)

BOOST_AUTO_TEST_CASE(extreme_values_make_the_round_trip) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {R"("long")", "[-9223372036854775808,9007199254740993]"},
      {R"("double")", R"(["NaN","Infinity","-Infinity",-0.0,5e-324,1.7976931348623157e+308,100.0])"},
      {R"("float")", "[7.038531e-26,1e-45,3.4028235e+38]"},
      {R"("string")", R"(["\u0000\u001b\u007f\u009b\"\\é😀"])"},
      {logical_of("int", "date"), R"(["0000-01-01","9999-12-31",2932897,-2147483648])"},
      {logical_of("int", "time-millis"), R"(["00:00:00.000","23:59:59.999",86400000,-1])"},
      {logical_of("long", "timestamp-millis"),
       R"(["1969-12-31T23:59:59.999Z",-9223372036854775808,9223372036854775807])"},
      {logical_of("long", "timestamp-nanos"), R"(["1677-09-21T00:12:43.145224192Z","2262-04-11T23:47:16.854775807Z"])"},
      {decimal_of(3, 3), R"(["0.000","-0.001","0.128","-0.256","0.999"])"},
      {decimal_of(1000, 0), "[\"-" + std::string(1000, '9') + "\"]"},
      {'[' + decimal_of(9, 2) + ',' + decimal_of(9, 0, 8) + ']', R"(["34","34.00"])"},
      {decimal_of(1001, 0), R"(["AQ=="])"},
      {R"({"type":"fixed","name":"U","size":16,"logicalType":"uuid"})", R"(["00112233-4455-6677-8899-aabbccddeeff"])"},
      {R"(["null","float","double","int","long","string"])", R"([null,0.1,0.30000000000000004,1,4294967296,1.0,"s"])"}};
  for (const auto& [items, json] : cases) {
    BOOST_TEST(reprinted(array_of(items), json) == json);
    BOOST_TEST(is_exact_in_json(array_of(items), must(payload_of(array_of(items), json))));
  }
}

BOOST_AUTO_TEST_CASE(other_spellings_of_a_value_are_taken) {
  BOOST_TEST(reprinted(array_of(logical_of("long", "timestamp-millis")),
                       R"([1,"1970-01-01 01:30:00.00100+01:30","1969-12-31t23:00:00-01:00"])") ==
             R"(["1970-01-01T00:00:00.001Z","1970-01-01T00:00:00.001Z","1970-01-01T00:00:00.000Z"])");
  BOOST_TEST(reprinted(array_of(decimal_of(22, 2)), R"([12345678901234567890.12,"1.500",-15e-1,0e99999,7])") ==
             R"(["12345678901234567890.12","1.50","-1.50","0.00","7.00"])");
  BOOST_TEST(reprinted(record_of({R"(a:"double")", R"(b:["null","int"],"default":null)"}), R"( {"a": 1} )") ==
             R"({"a":1.0,"b":null})");
  BOOST_TEST(reprinted('[' + logical_of("int", "date") + R"(,"long"])", "1") == "1");
  BOOST_TEST(must(payload_of(R"(["int","long"])", R"({"long":1})")) == "\2\2");
}

BOOST_AUTO_TEST_CASE(json_that_would_lose_something_is_refused_with_its_field) {
  const auto row = record_of({R"(a:["null",)" + record_of({R"(b:"int")"}, "S") + ']'});
  BOOST_TEST(
      is_not_taken(row, R"({"a":{"b":2147483648}})", R"(field "a.b": it must be a whole number that fits in 32)"));
  BOOST_TEST(is_not_taken(row, R"({"a":{"b":1.5}})", R"(field "a.b")"));
  BOOST_TEST(is_not_taken(row, R"({"a":{"b":1,"c":1}})", R"(field "a": record "S" has no field "c")"));
  BOOST_TEST(is_not_taken(row, R"({"a":null,"a":null})", R"(the field "a" twice)"));
  BOOST_TEST(is_not_taken(row, "{}", R"(field "a": it is missing)"));
  BOOST_TEST(is_not_taken(row, R"({"a":null} 1)", "not valid JSON"));
  BOOST_TEST(is_not_taken(R"("long")", "9223372036854775808", "fits in 64 bits"));
  BOOST_TEST(is_not_taken(R"("float")", "1e39", "fits in a float"));
  BOOST_TEST(is_not_taken(R"("bytes")", R"("a b")", "base64"));
  BOOST_TEST(is_not_taken(R"(["int","string"])", "true", "union of int and string"));
  BOOST_TEST(is_not_taken(logical_of("string", "uuid"), R"("00112233-4455-6677-8899-aabbccddeefg")", "a UUID"));
  for (const auto* const number : {"1.234", "100", R"("1e2000000000")", R"("1e")", R"("-")", R"("1.2.3")"})
    BOOST_TEST(is_not_taken(decimal_of(4, 2), number, "2 digits before the point and 2 after it"));
  for (const auto* const time : {"2026-01-01T00:00:00", "2026-01-01T00:00:00.0001Z", "2026-02-30T00:00:00Z",
                                 "2026-01-01T24:00:00Z", "2026-01-01"})
    BOOST_TEST(is_not_taken(logical_of("long", "timestamp-millis"), "\""s + time + '"',
                            R"(such as "1970-01-01T00:00:00.000Z")"));
  BOOST_TEST(is_not_taken(logical_of("long", "timestamp-nanos"), R"("2263-01-01T00:00:00Z")", "timestamp-nanos"));
}

BOOST_AUTO_TEST_CASE(json_that_does_not_give_its_payload_back_is_marked) {
  BOOST_TEST(must(json_of(R"("string")", "\4a\xff")) == "\"a\xef\xbf\xbd\"");
  BOOST_TEST(!is_exact_in_json(R"("string")", "\4a\xff"));
  BOOST_TEST(!is_exact_in_json(map_of(R"("null")"), "\2\2\xff\0"s));
  BOOST_TEST(!is_exact_in_json(logical_of("string", "uuid"), "\2a"));
  BOOST_TEST(!is_exact_in_json(decimal_of(1, 0), "\x0a"));
  const auto twins = '[' + record_of({R"(id:"int")"}, "A") + ',' + record_of({R"(id:"int")"}, "B") + ']';
  BOOST_TEST(must(json_of(twins, "\2\2")) == R"({"id":1})");
  BOOST_TEST(is_exact_in_json(twins, "\0\2"s));
  BOOST_TEST(!is_exact_in_json(twins, "\2\2"));
}

BOOST_AUTO_TEST_CASE(nested_unions_of_like_records_end_in_bounded_time) {
  const auto other = record_of({R"(x:["null","A","B"])"}, "B");
  std::string json;
  for (int i = 0; i < 60; ++i)
    json += R"({"x":)";
  BOOST_TEST(is_not_taken(record_of({R"(x:["null","A",)" + other + ']'}, "A"), json + '1' + std::string(60, '}'),
                          "takes too long"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test
