// SPDX-License-Identifier: Apache-2.0
#include "calls.hpp"

namespace weir::test {

namespace {

enum class signal_light : std::uint8_t { red, green, unknown };

using int_and_text = two_fields<int, std::string>;

template <class T>
judgement is_mismatch(const expected<T>& result, std::string_view cause) {
  return fails_with(result, errc::schema_mismatch, cause);
}

} // namespace

BOOST_AUTO_TEST_SUITE(avro_resolution)

BOOST_AUTO_TEST_CASE(fields_are_matched_by_name_or_alias_and_others_are_skipped) {
  const auto own = record_of({R"(a:"int","aliases":["old"])", R"(b:"string","aliases":["a"],"default":"none")"});
  const auto read = [&](const std::vector<std::string>& fields, std::string_view json) {
    const auto value = must(resolved<int_and_text>(own, record_of(fields, "other.R"), json));
    return std::to_string(value.a) + value.b;
  };
  BOOST_TEST(read({R"(b:"string")", "x:" + map_of(R"(["null","double"])"), R"(a:"int")"},
                  R"({"b":"t","x":{"k":1.5},"a":1})") == "1t");
  BOOST_TEST(read({R"(old:"int")"}, R"({"old":2})") == "2none");
  BOOST_TEST(read({R"(old:"int")", R"(a:"int")"}, R"({"old":2,"a":3})") == "3none");
}

BOOST_AUTO_TEST_CASE(a_writer_that_does_not_fit_is_refused_with_the_field_before_any_record) {
  const auto own = must(binding_of<two_fields<int, int_and_text>>(
      record_of({R"(a:"int")", "b:" + record_of({R"(a:"int")", R"(b:"string")"}, "S") + R"(,"doc":"")"})));
  const auto plan = [&](const std::vector<std::string>& fields, const std::string& name = "S") {
    return avro::plan_reading(parsed(record_of({R"(a:"int")", "b:" + record_of(fields, name)})), own);
  };
  BOOST_TEST(is_mismatch(plan({R"(a:"int")"}), R"(field "b.b": the writer lacks it, and the reader has no default)"));
  BOOST_TEST(
      is_mismatch(plan({R"(a:"long")", R"(b:"string")"}), R"(field "b.a": the writer's long cannot be read as int)"));
  BOOST_TEST(is_mismatch(plan({R"(a:["null","long"])", R"(b:"string")"}), R"(field "b.a": the writer's long)"));
  BOOST_TEST(is_mismatch(plan({R"(a:"int")", R"(b:"string")"}, "T"),
                         R"(field "b": the writer's record "T" cannot be read as record "S")"));
}

BOOST_AUTO_TEST_CASE(a_named_type_is_matched_by_its_simple_name_or_an_alias) {
  const auto* const own = R"({"type":"fixed","name":"n.New","aliases":["Old"],"size":1})";
  const auto read = [&](const std::string& name, char size) {
    return resolved<blob>(own, R"({"type":"fixed","name":")" + name + R"(","size":)" + size + '}',
                          size == '1' ? R"("AQ==")" : R"("")");
  };
  for (const auto* const name : {"n.New", "m.New", "n.Old"})
    BOOST_TEST(succeeds(read(name, '1')));
  const auto fixed = [](const std::string& name) { return R"({"type":"fixed","size":1,"name":")" + name + "\"}"; };
  using either = std::variant<blob, blob>;
  BOOST_TEST(must(resolved<either>('[' + fixed("m.Old") + ',' + own + ']', fixed("n.Old"), R"("AQ==")")).index() == 1U);
  BOOST_TEST(is_mismatch(read("n.Other", '1'), "cannot be read as"));
  BOOST_TEST(is_mismatch(read("n.New", '0'), "of 0 bytes cannot be read as"));
}

BOOST_AUTO_TEST_CASE(numbers_widen_and_strings_and_bytes_stand_for_each_other) {
  BOOST_TEST(must(resolved<std::int64_t>(R"("long")", R"("int")", "-7")) == -7);
  BOOST_TEST(must(resolved<float>(R"("float")", R"("long")", "-7")) == -7.0F);
  BOOST_TEST(must(resolved<double>(R"("double")", R"("int")", "-7")) == -7.0);
  BOOST_TEST(must(resolved<double>(R"("double")", R"("float")", "0.1")) == double{0.1F});
  BOOST_TEST(must(resolved<std::string>(R"("string")", R"("bytes")", R"("aGk=")")) == "hi");
  BOOST_TEST(must(resolved<blob>(R"("bytes")", R"("string")", R"("hi")")).size() == 2U);
  BOOST_TEST(is_mismatch(resolved<float>(R"("float")", R"("double")", "1"), "cannot be read as float"));
  BOOST_TEST(is_mismatch(resolved<int>(R"("int")", R"("boolean")", "true"), "cannot be read as int"));
}

BOOST_AUTO_TEST_CASE(one_unit_or_scale_is_never_taken_for_another) {
  const auto millis = logical_of("long", "timestamp-millis");
  for (const auto* const other : {"timestamp-micros", "local-timestamp-millis", "timestamp-seconds"}) {
    BOOST_TEST(is_mismatch(resolved<std::int64_t>(millis, logical_of("long", other), "5"), other));
    BOOST_TEST(is_mismatch(written(std::int64_t{5}, logical_of("long", other), millis), other));
  }
  BOOST_TEST(is_mismatch(resolved<std::int64_t>(millis, logical_of("int", "date"), "5"), "date"));
  BOOST_TEST(is_mismatch(resolved<std::int64_t>(millis, R"("int")", "5"), "int cannot be read"));
  BOOST_TEST(must(resolved<std::int64_t>(millis, R"("long")", "5")) == 5);
  BOOST_TEST(must(resolved<std::int64_t>(R"("long")", millis, "5")) == 5);
  BOOST_TEST(is_mismatch(resolved<decimal<2>>(decimal_of(9, 2), decimal_of(9, 3), "1"), "scale 3) cannot be read"));
  BOOST_TEST(is_mismatch(resolved<decimal<2>>(decimal_of(9, 2), decimal_of(10, 2), "1"), "precision 10"));
  BOOST_TEST(is_mismatch(resolved<decimal<2>>(decimal_of(9, 2), R"("string")", R"("1")"), "string cannot be read"));
  BOOST_TEST(is_mismatch(resolved<std::string>(R"("string")", decimal_of(9, 2), "1"), "cannot be read as string"));
  for (const auto* const text : {R"("string")", R"(["null","string"])"})
    BOOST_TEST(is_mismatch(written(decimal<2>{1990}, decimal_of(9, 2), text), "cannot be written"));
}

BOOST_AUTO_TEST_CASE(defaults_have_the_form_that_the_specification_gives) {
  using row = two_fields<two_fields<std::string, decimal<1>>, std::variant<double, int>>;
  const auto inner = record_of({R"(a:"bytes")", "b:" + decimal_of(5, 1) + R"(,"default":"\u00ff")"}, "S");
  const auto own =
      record_of({"a:" + inner + R"(,"default":{"a":"\u0000\u00e9"})", R"(b:["double","int"],"default":2)"});
  const auto value = must(resolved<row>(own, record_of({}), "{}"));
  BOOST_TEST(value.a.a == "\0\xe9"s);
  BOOST_TEST(value.a.b.unscaled == -1);
  BOOST_TEST(std::get<double>(value.b) == 2.0);
}

BOOST_AUTO_TEST_CASE(a_writer_may_add_and_reorder_symbols) {
  const auto writer = array_of(enum_of(R"(["AMBER","GREEN","RED"])"));
  const auto strict = array_of(enum_of(R"(["RED","GREEN"])"));
  using lights = std::vector<signal_light>;
  BOOST_TEST((must(resolved<lights>(array_of(enum_of(R"(["RED","GREEN","UNKNOWN"],"default":"UNKNOWN")")), writer,
                                    R"(["RED","AMBER","GREEN"])")) ==
              lights{signal_light::red, signal_light::unknown, signal_light::green}));
  BOOST_TEST((must(resolved<lights>(strict, writer, R"(["RED"])")) == lights{signal_light::red}));
  BOOST_TEST(
      is_mismatch(resolved<lights>(strict, writer, R"(["AMBER"])"), R"(neither the symbol "AMBER" nor a default)"));
}

BOOST_AUTO_TEST_CASE(a_union_prefers_the_exact_type_and_fails_only_for_a_branch_that_does_not_fit) {
  using number = std::variant<double, std::int64_t>;
  BOOST_TEST(must(resolved<number>(R"(["double","long"])", R"("long")", "1")).index() == 1U);
  BOOST_TEST(must(resolved<number>(R"(["double","long"])", R"("int")", "1")).index() == 0U);
  const auto own = record_of({R"(a:"int")", R"(b:"string")"});
  const auto writer = record_of({R"(a:["null","int"])", R"(b:"string")"});
  BOOST_TEST(must(resolved<int_and_text>(own, writer, R"({"a":1,"b":""})")).a == 1);
  BOOST_TEST(is_mismatch(resolved<int_and_text>(own, writer, R"({"a":null,"b":""})"),
                         R"(field "a": the writer's null cannot be read as int)"));
  int_and_text value;
  BOOST_TEST(fails_with(read_into(value, own, writer, "\0\4x"s), errc::malformed_record, R"(field "b")"));
}

BOOST_AUTO_TEST_CASE(a_struct_is_written_in_another_version_of_its_schema) {
  const auto own = record_of({R"(a:"int")", R"(b:"string","aliases":["old"])"});
  const auto write = [&](const std::vector<std::string>& fields, int a = 1) {
    return written(int_and_text{a, "t"}, own, record_of(fields));
  };
  BOOST_TEST(must(write({R"(b:["null","string"])", R"(c:"long","default":9)", R"(a:"double")"})) ==
             R"({"b":"t","c":9,"a":1.0})");
  BOOST_TEST(must(write({R"(new:"long","aliases":["a"])", R"(old:"bytes")"})) == R"({"new":1,"old":"dA=="})");
  BOOST_TEST(is_mismatch(write({R"(a:"int")"}), R"(field "b": that schema lacks it, so its value would be lost)"));
  BOOST_TEST(is_mismatch(write({R"(a:"int")", R"(b:"string")", R"(c:"int")"}), R"(field "c": the type lacks it)"));
  BOOST_TEST(
      is_mismatch(write({R"(a:"float")", R"(b:"string")"}, 16'777'217), R"(field "a": that schema has a float)"));
  BOOST_TEST(must(written(std::optional{1}, R"(["null","int"])", R"("long")")) == "1");
  BOOST_TEST(is_mismatch(written(std::optional<int>{}, R"(["null","int"])", R"("long")"), "null cannot be written"));
  const auto lights = enum_of(R"(["RED","GREEN"])");
  const auto other_lights = enum_of(R"(["OFF","RED"],"default":"OFF")");
  BOOST_TEST(must(written(signal_light::red, lights, other_lights)) == R"("RED")");
  BOOST_TEST(is_mismatch(written(signal_light::green, lights, other_lights), R"(lacks the symbol "GREEN")"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test
