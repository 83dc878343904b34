// SPDX-License-Identifier: Apache-2.0
#include "calls.hpp"

#include <caf/config.hpp>
#if CAF_MAJOR_VERSION < 1
#include <caf/meta/type_name.hpp>
#endif

#include <deque>
#include <unordered_map>

namespace weir::test {

namespace {

using namespace std::chrono;

enum class shade : std::int8_t { dark_red = 7, green = 0, new_ = 127, unused = 3 };
enum class letter_grade : char { none = 0, good = 'a', fine = 'z' };
enum class http_code : std::uint16_t { none = 0, ok = 200, missing = 404 };

// NOLINTBEGIN(misc-no-recursion)
struct tree_node {
  std::int32_t value = 0;
  std::unique_ptr<tree_node> next;
  std::vector<tree_node> children;
};

template <class Inspector>
auto inspect(Inspector& f, tree_node& x) {
  return f.object(x).fields(f.field("children", x.children), f.field("value", x.value).fallback(0),
                            f.field("next", x.next));
}
// NOLINTEND(misc-no-recursion)

template <class A, class B>
struct unnamed_fields {
  A a{};
  B b{};
};

template <class Inspector, class A, class B>
typename Inspector::result_type inspect(Inspector& f, unnamed_fields<A, B>& x) {
#if CAF_MAJOR_VERSION < 1
  return f(caf::meta::type_name("unnamed_fields"), x.a, x.b);
#else
  return f(x.a, x.b);
#endif
}

struct order_made {
  std::int64_t id = 0;
};
struct order_gone : order_made {};

bool inspect(avro_inspector& f, order_made& x) {
  return f.object(x).fields(f.field("id", x.id));
}

struct renamed_event : order_made {};

bool inspect(avro_inspector& f, renamed_event& x) {
  return f.object(x).pretty_name("v2.OrderGone").fields(f.field("id", x.id));
}

template <bool UsesLocal>
struct misreported {
  int a = 0;
  int b = 0;

  friend bool inspect(avro_inspector& f, misreported& x) {
    int local = 0;
    return f.object(x).fields(f.field("a", x.a), f.field("b", UsesLocal ? local : x.a));
  }
};

/// Checks that the JSON goes into a `T` and comes back the same, and gives the `T`.
template <class T>
T through(const std::string& schema, const std::string& json) {
  auto value = must(resolved<T>(schema, schema, json));
  BOOST_TEST(must(written(value, schema, schema)) == json);
  return value;
}

template <class T>
judgement is_refused(const std::string& schema, std::string_view cause) {
  return fails_with(binding_of<T>(schema), errc::invalid_option, cause);
}

} // namespace

BOOST_AUTO_TEST_SUITE(avro_binding)

BOOST_AUTO_TEST_CASE(each_type_has_its_member) {
  through<std::monostate>(R"("null")", "null");
  BOOST_TEST(through<bool>(R"("boolean")", "true"));
  BOOST_TEST(through<std::int32_t>(R"("int")", "-2147483648") == INT32_MIN);
  BOOST_TEST(through<std::int64_t>(R"("int")", "-5") == -5);
  BOOST_TEST(through<std::int64_t>(R"("long")", "9223372036854775807") == INT64_MAX);
  BOOST_TEST(through<float>(R"("float")", "0.1") == 0.1F);
  BOOST_TEST(through<double>(R"("double")", "0.1") == 0.1);
  BOOST_TEST(through<std::string>(R"("string")", "\"é\"") == "é");
  BOOST_TEST(through<std::string>(R"("bytes")", R"("AP8=")") == "\0\xff"s);
  BOOST_TEST((through<blob>(R"("bytes")", R"("/w==")") == blob{std::byte{255}}));
  BOOST_TEST((through<std::array<std::uint8_t, 2>>(R"({"type":"fixed","name":"F","size":2})", R"("AP8=")")[1] == 255));
  BOOST_TEST((through<std::vector<bool>>(array_of(R"("boolean")"), "[false,true]") == std::vector{false, true}));
  BOOST_TEST((through<std::deque<int>>(array_of(R"("int")"), "[1,2]") == std::deque{1, 2}));
  BOOST_TEST((through<std::unordered_map<std::string, int>>(map_of(R"("int")"), R"({"k":3})").at("k") == 3));
}

BOOST_AUTO_TEST_CASE(each_logical_type_has_its_member) {
  const sys_days day = 2026y / 12 / 31;
  BOOST_TEST((through<sys_days>(logical_of("int", "date"), R"("2026-12-31")") == day));
  BOOST_TEST((through<milliseconds>(logical_of("int", "time-millis"), R"("01:00:00.002")") == 1h + 2ms));
  BOOST_TEST((through<microseconds>(logical_of("long", "time-micros"), R"("01:00:00.000002")") == 1h + 2us));
  BOOST_TEST((through<sys_time<milliseconds>>(logical_of("long", "timestamp-millis"),
                                              R"("2026-12-31T00:00:00.001Z")") == day + 1ms));
  BOOST_TEST((through<sys_time<nanoseconds>>(logical_of("long", "timestamp-nanos"),
                                             R"("2026-12-31T00:00:00.000000001Z")") == day + 1ns));
  BOOST_TEST((
      through<local_time<microseconds>>(logical_of("long", "local-timestamp-micros"), R"("1969-12-31T23:59:59.999999")")
          .time_since_epoch() == -1us));
  BOOST_TEST(through<decimal<2>>(decimal_of(18, 2), R"("-1.29")").unscaled == -129);
  BOOST_TEST(through<decimal<2>>(decimal_of(18, 2, 20), R"("-1.28")").unscaled == -128);
  __extension__ using wide = __int128;
  BOOST_TEST((through<decimal<0, wide>>(decimal_of(38, 0), R"("-18446744073709551616")").unscaled == -(wide{1} << 64)));
  through<decimal<0, wide>>(decimal_of(38, 0, 16), '"' + std::string(38, '9') + '"');
  BOOST_TEST((through<avro_duration>(R"({"type":"fixed","name":"F","size":12,"logicalType":"duration"})",
                                     R"({"months":1,"days":2,"milliseconds":4294967295})") ==
              avro_duration{1, 2, UINT32_MAX}));
}

BOOST_AUTO_TEST_CASE(a_member_that_would_misread_its_field_is_named_at_the_start) {
  BOOST_TEST(
      (is_refused<two_fields<int, int>>(record_of({R"(a:"int")", R"(b:"long")"}),
                                        R"(field "b": the schema has long, which needs std::int64_t, not int)")));
  BOOST_TEST(is_refused<std::int16_t>(R"("int")", "needs std::int32_t"));
  BOOST_TEST(is_refused<std::uint64_t>(R"("long")", "needs std::int64_t"));
  BOOST_TEST(is_refused<float>(R"("double")", "needs double"));
  BOOST_TEST(is_refused<double>(R"("long")", "needs std::int64_t"));
  const auto micros = logical_of("long", "timestamp-micros");
  BOOST_TEST(is_refused<sys_time<milliseconds>>(micros, "needs std::chrono::sys_time<std::chrono::microseconds>"));
  BOOST_TEST(is_refused<local_time<microseconds>>(micros, "needs std::chrono::sys_time"));
  BOOST_TEST(is_refused<microseconds>(micros, "needs std::chrono::sys_time"));
  BOOST_TEST((is_refused<sys_time<duration<double, std::micro>>>(micros, "needs std::chrono::sys_time")));
  BOOST_TEST(is_refused<sys_time<milliseconds>>(R"("long")", "needs std::int64_t"));
  BOOST_TEST(is_refused<decimal<2>>(decimal_of(10, 3), "needs weir::decimal<3>"));
  BOOST_TEST(is_refused<decimal<2>>(decimal_of(19, 2), "needs weir::decimal<2, __int128>"));
  BOOST_TEST(is_refused<std::string>(decimal_of(10, 2), "needs weir::decimal<2>"));
  BOOST_TEST((is_refused<std::array<std::uint8_t, 2>>(R"({"type":"fixed","name":"F","size":3})", "std::byte, 3>")));
  BOOST_TEST(is_refused<int>(R"(["null","int"])", "needs a std::optional"));
  BOOST_TEST(is_refused<std::optional<int>>(R"("int")", "needs std::int32_t"));
  BOOST_TEST(is_refused<std::optional<int>>(R"(["null","int","string"])", "needs a std::variant"));
  BOOST_TEST((is_refused<std::variant<std::string, int>>(R"(["int","string"])", "needs std::int32_t")));
  BOOST_TEST(is_refused<std::deque<int>>(map_of(R"("int")"), "needs a std::map"));
}

BOOST_AUTO_TEST_CASE(members_with_names_are_found_by_them) {
  using pair = two_fields<int, int>;
  const auto value = through<pair>(record_of({R"(b:"int")", R"(a:"int")"}), R"({"b":1,"a":2})");
  BOOST_TEST((value.a == 2 && value.b == 1));
  const auto both = record_of({R"(a:"int")", R"(b:"int")"});
  BOOST_TEST(is_refused<pair>(record_of({R"(a:"int")", R"(B:"int")"}), R"(record "R" has no field "b")"));
  BOOST_TEST(is_refused<pair>(record_of({R"(a:"int")", R"(b:"int")", R"(c:"int")"}), R"(field "c": the inspect of)"));
  BOOST_TEST(is_refused<misreported<false>>(both, R"(for the second time at the field "b")"));
  BOOST_TEST(is_refused<misreported<true>>(both, "not one of its members"));
}

BOOST_AUTO_TEST_CASE(members_without_names_are_refused_where_a_swap_would_go_unnoticed) {
  using mixed = unnamed_fields<int, std::string>;
  BOOST_TEST(through<mixed>(record_of({R"(x:"int")", R"(y:"string")"}), R"({"x":1,"y":"t"})").b == "t");
  BOOST_TEST(is_refused<mixed>(record_of({R"(y:"string")", R"(x:"int")"}), R"(field "y")"));
  BOOST_TEST(is_refused<mixed>(record_of({R"(x:"int")"}), "has 1 field(s), but the inspect of"));
  BOOST_TEST((is_refused<unnamed_fields<std::int64_t, std::int64_t>>(record_of({R"(x:"int")", R"(y:"long")"}),
                                                                     R"(the fields "x" and "y" could be swapped)")));
}

BOOST_AUTO_TEST_CASE(enumerators_are_found_by_their_names) {
  const auto shades = enum_of(R"(["NEW","DARK_RED","Green"])");
  BOOST_TEST((through<std::vector<shade>>(array_of(shades), R"(["Green","NEW","DARK_RED"])") ==
              std::vector{shade::green, shade::new_, shade::dark_red}));
  BOOST_TEST(through<std::string>(shades, R"("NEW")") == "NEW");
  BOOST_TEST((through<letter_grade>(enum_of(R"(["GOOD","FINE"])"), R"("FINE")") == letter_grade::fine));
  BOOST_TEST((through<http_code>(enum_of(R"(["OK"])"), R"("OK")") == http_code::ok));
  BOOST_TEST(
      is_refused<http_code>(enum_of(R"(["OK","MISSING"])"), R"("MISSING", with that name and a value from 0 to 255)"));
  BOOST_TEST(is_refused<shade>(enum_of(R"(["green","GREEN"])"), R"(of its own for the symbol "GREEN")"));
  for (const auto wrong : {shade::unused, static_cast<shade>(-1)})
    BOOST_TEST(fails_with(written(wrong, shades, shades), errc::malformed_record, "no symbol"));
  BOOST_TEST(fails_with(written("new"s, shades, shades), errc::malformed_record, "no symbol"));
}

BOOST_AUTO_TEST_CASE(a_union_is_an_optional_a_pointer_or_a_variant) {
  BOOST_TEST(!through<std::optional<int>>(R"(["int","null"])", "null"));
  BOOST_TEST(*through<std::shared_ptr<const int>>(R"(["null","int"])", "4") == 4);
  BOOST_TEST(through<int>(R"(["int"])", "4") == 4);
  const auto* const three = R"(["int","null","string"])";
  for (const auto& [json, index] : {std::pair{"1", 0U}, {"null", 1U}, {R"("s")", 2U}}) {
    BOOST_TEST((through<std::variant<int, std::monostate, std::string>>(three, json).index() == index));
    const auto inner = through<std::optional<std::variant<int, std::string>>>(three, json);
    BOOST_TEST((inner ? 2 * inner->index() : 1) == index);
  }
}

BOOST_AUTO_TEST_CASE(alternatives_with_the_same_fields_must_have_the_names_of_their_branches) {
  const auto union_of = [](const std::string& first, const std::string& second) {
    return '[' + record_of({R"(id:"long")"}, first) + ',' + record_of({R"(id:"long")"}, second) + ']';
  };
  using event = std::variant<order_made, order_gone>;
  const auto right = union_of("OrderMade", "OrderGone");
  BOOST_TEST(must(resolved<event>(right, right, R"({"OrderGone":{"id":1}})")).index() == 1U);
  BOOST_TEST(is_refused<event>(union_of("OrderGone", "OrderMade"), "each fit both"));
  BOOST_TEST(is_refused<event>(union_of("A", "B"), "each fit both"));
  using versions = std::variant<order_gone, renamed_event>;
  BOOST_TEST(succeeds(binding_of<versions>(union_of("v1.OrderGone", "v2.OrderGone"))));
  BOOST_TEST(is_refused<versions>(union_of("v2.OrderGone", "v1.OrderGone"), "each fit both"));
}

BOOST_AUTO_TEST_CASE(a_type_may_hold_itself_up_to_the_limit) {
  const auto schema = record_of({R"(value:"int")", R"(next:["null","R"])", "children:" + array_of(R"("R")")});
  auto top = through<tree_node>(schema, R"({"value":1,"next":{"value":2,"next":null,"children":[]},)"
                                        R"("children":[{"value":3,"next":null,"children":[]}]})");
  BOOST_TEST((top.next->value == 2 && top.children.at(0).value == 3));
  const auto chain = [](std::size_t records) {
    std::string bytes;
    for (std::size_t i = 1; i < records; ++i)
      bytes += "\0\2"s;
    return bytes + std::string(2 + records, '\0');
  };
  BOOST_TEST(
      fails_with(read_into(top, schema, schema, chain(100)), errc::malformed_record, "nested more than 100 levels"));
  must(read_into(top, schema, schema, chain(99))); // The last record's array is the hundredth level.
  BOOST_TEST(succeeds(written(top, schema, schema)));
  const tree_node deeper{0, std::make_unique<tree_node>(std::move(top)), {}};
  BOOST_TEST(fails_with(written(deeper, schema, schema), errc::malformed_record, "nested more than 100 levels"));
}

BOOST_AUTO_TEST_CASE(nothing_of_an_earlier_record_stays_and_its_copies_do_not_change) {
  using row = two_fields<std::vector<std::shared_ptr<std::string>>, std::map<std::string, std::optional<int>>>;
  const auto schema = record_of({"a:" + array_of(R"(["null","string"])"), "b:" + map_of(R"(["null","int"])")});
  const std::string first = R"({"a":["one","two","three"],"b":{"k":1,"l":2}})";
  const std::string second = R"({"a":["1",null],"b":{"k":null}})";
  auto value = through<row>(schema, first);
  const auto copy = value;
  must(read_into(value, schema, schema, must(payload_of(schema, second))));
  BOOST_TEST(must(written(value, schema, schema)) == second);
  BOOST_TEST(must(written(copy, schema, schema)) == first);
}

BOOST_AUTO_TEST_CASE(a_value_that_its_field_cannot_hold_is_not_written) {
  const auto is_not_written = [](const auto& value, const std::string& schema, std::string_view cause) {
    return fails_with(written(value, schema, schema), errc::malformed_record, cause);
  };
  BOOST_TEST(is_not_written(two_fields<int, std::int64_t>{1, 1LL << 31}, record_of({R"(a:"int")", R"(b:"int")"}),
                            R"(field "b": the number does not fit in an int)"));
  BOOST_TEST(is_not_written(decimal<2>{-1000}, decimal_of(3, 2), "more than 3 digits"));
  BOOST_TEST(is_not_written("\xff"s, R"("string")", "not UTF-8"));
  BOOST_TEST(is_not_written(""s, logical_of("string", "uuid"), "must be a UUID"));
  BOOST_TEST(is_not_written(blob(2), R"({"type":"fixed","name":"F","size":3})", "it has 2 bytes"));
  BOOST_TEST(is_not_written(std::shared_ptr<const int>{}, R"("int")", "the pointer is null"));
  BOOST_TEST(is_not_written(std::vector<std::monostate>(100'001), array_of(R"("null")"), "take no bytes"));
  BOOST_TEST(is_not_written(std::string((64 << 20) + 1, 'x'), R"("bytes")", "longer than 64MiB"));
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace weir::test
