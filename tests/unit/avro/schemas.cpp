// SPDX-License-Identifier: Apache-2.0
#include "calls.hpp"

namespace weir::test {

namespace {

std::string name_of(std::string_view schema) {
  return std::string{avro::full_name(*parsed(schema))};
}

} // namespace

BOOST_AUTO_TEST_SUITE(avro_schemas)

BOOST_AUTO_TEST_CASE(a_wrong_schema_is_refused_with_its_cause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "ends too early"},
      {"{]", "goes wrong at byte 2"},
      {"null", "a type must be a name in quotes"},
      {"{}", R"(needs the attribute "type")"},
      {R"("integer")", R"(the type "integer" is defined neither)"},
      {R"("record")", R"(the type "record" is defined neither)"},
      {R"({"type":"array"})", R"(an array needs the attribute "items")"},
      {R"({"type":"record","fields":[]})", R"(needs the attribute "name")"},
      {R"({"type":"record","name":"R","fields":{}})", R"("fields" must be an array)"},
      {record_of({}, "int"), R"(may not have the name "int")"},
      {record_of({}, std::string(1001, 'n')), "longer than 1000 bytes"},
      {record_of({R"(a:"int")", R"(a:"int")"}), R"(has the field "a" twice)"},
      {record_of({"a:" + record_of({R"(b:"Other")"}, "S")}, "n.R"), R"(field "a.b": the type "n.Other")"},
      {record_of({"a:" + record_of({})}), R"(the type "R" is defined twice)"},
      {enum_of(R"(["A","A"])"), R"(has the symbol "A" twice)"},
      {enum_of(R"(["A"],"default":"B")"), R"(the default "B" is no symbol)"},
      {R"({"type":"fixed","name":"F","size":-1})", "must be a whole number from 0"},
      {R"(["int",["long"]])", "may not hold another union"},
      {"[\"long\"," + logical_of("long", "time-micros") + ']', R"(has the branch "long" twice)"},
      {R"("\u001b[2J")", R"("\u001b[2J")"},
      {std::string(411, '[') + std::string(411, ']'), "nested more than 410 levels"},
      {"\"int\"" + std::string(4 << 20, ' '), "longer than 4MiB"}};
  for (const auto& [text, cause] : cases)
    BOOST_TEST(fails_with(avro::parse_schema(text), errc::invalid_option, cause));
}

BOOST_AUTO_TEST_CASE(a_name_takes_the_namespace_around_it_unless_it_has_its_own) {

  BOOST_TEST(name_of(R"({"type":"fixed","name":"F","namespace":"a.b","size":1})") == "a.b.F");
  BOOST_TEST(name_of(R"({"type":"fixed","name":"c.F","namespace":"a.b","size":1})") == "c.F");
  BOOST_TEST(name_of(R"({"type":"fixed","name":"F","namespace":null,"size":1})") == "F");
  BOOST_TEST(name_of(R"("string")").empty());
  const auto nested = record_of({"a:" + enum_of(R"(["X"])"), R"(b:"n.E")", R"(c:{"type":"E"})",
                                 R"(d:{"type":"fixed","name":"F","namespace":"","size":0})", R"(e:"F")"},
                                "n.R");
  BOOST_TEST(must(json_of(nested, "\0\0\0"s)) == R"({"a":"X","b":"X","c":"X","d":"","e":""})");
}

BOOST_AUTO_TEST_CASE(two_references_may_share_a_third) {
  const auto third = record_of({R"(n:"int")"}, "c.Third");
  const auto top = record_of({R"(l:"c.Left")", R"(r:"c.Right")"});
  const auto left = record_of({R"(t:"Third")"}, "c.Left");
  const auto right = record_of({R"(t:"Third")"}, "c.Right");
  const auto right_with_copy = record_of({"t:" + third}, "c.Right");
  for (const std::vector<std::string>& references :
       {std::vector{third, left, right}, {third, left, third, right}, {third, left, right_with_copy}}) {
    std::string json;
    must(avro::to_json(*must(avro::parse_schema(top, references)), "\2\4", json));
    BOOST_TEST(json == R"({"l":{"t":{"n":1}},"r":{"t":{"n":2}}})");
  }
  BOOST_TEST(fails_with(avro::parse_schema(top, std::vector{third, left, record_of({R"(n:"long")"}, "c.Third")}),
                        errc::invalid_option, R"(defines the type "c.Third" in another way)"));
  BOOST_TEST(fails_with(avro::parse_schema(top, std::vector{left}), errc::invalid_option,
                        R"(reference 1 of the Avro schema is not valid: field "t": the type "c.Third")"));
  BOOST_TEST(avro::full_name(*must(avro::parse_schema(R"("c.Third")", std::vector{third}))) == "c.Third");
}

BOOST_AUTO_TEST_CASE(a_wrong_default_matters_only_where_it_is_used) {
  const auto wrong = record_of({R"(a:"int")", R"(b:"string","default":null)"});
  using pair = two_fields<int, std::string>;
  BOOST_TEST(must(resolved<pair>(record_of({R"(a:"int")", R"(b:"string")"}), wrong, R"({"a":1,"b":"x"})")).b == "x");
  BOOST_TEST(fails_with(binding_of<pair>(wrong), errc::invalid_option,
                        R"(field "b": its default is wrong: it must be a string)"));
  BOOST_TEST(fails_with(payload_of(wrong, R"({"a":1})"), errc::malformed_record,
                        R"(field "b": it is missing, and its default is wrong)"));
  BOOST_TEST(fails_with(payload_of(record_of({R"(a:"R","default":{})"}), "{}"), errc::malformed_record,
                        "nested more than 100"));
}

BOOST_AUTO_TEST_CASE(an_unknown_or_invalid_logical_type_counts_as_its_base_type) {
  BOOST_TEST(must(json_of(logical_of("long", "timestamp-seconds"), "\2")) == "1");
  BOOST_TEST(must(json_of(logical_of("long", "date"), "\2")) == "1");
  BOOST_TEST(must(json_of(decimal_of(2, 3), "\1")) == R"("AQ==")");
  BOOST_TEST(must(json_of(decimal_of(3, 0, 1), "\1")) == R"("AQ==")");
  BOOST_TEST(must(json_of(decimal_of(2, 0, 1), "\1")) == R"("1")");
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test
