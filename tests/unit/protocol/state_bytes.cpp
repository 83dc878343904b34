// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/protocol/detail/state/ordered_bytes.hpp>
#include <weir/protocol/detail/state/shape_inspector.hpp>
#include <weir/protocol/detail/topology.hpp>
#include <weir/protocol/state_bytes.hpp>
#include <weir/runtime/region/checkpoint_name.hpp>
#include <weir/runtime/state/shapes.hpp>

#include <nlohmann/json.hpp>

using namespace weir;
using namespace weir::test;
using namespace std::string_literals;

namespace {

struct account {
  std::int32_t balance = 0;
  std::string name;
  std::optional<double> rate;
  std::map<std::string, std::vector<std::uint16_t>> lists;
  std::variant<bool, std::chrono::milliseconds> choice;

  friend bool operator==(const account&, const account&) = default;
};

template <class Inspector>
auto inspect(Inspector& f, account& x) {
  return f.object(x).fields(f.field("balance", x.balance), f.field("name", x.name), f.field("rate", x.rate),
                            f.field("lists", x.lists), f.field("choice", x.choice));
}

struct old_style_account : account {};

template <class Inspector>
auto inspect(Inspector& f, old_style_account& x) {
  return f(x.balance, x.name, x.rate, x.lists, x.choice);
}

struct tree {
  std::vector<tree> children;
};

template <class Inspector>
caf::error inspect(Inspector& f, tree& x) { // NOLINT(misc-no-recursion)
  return f(x.children);
}

/// Its `inspect` leaves the count to the inspector when it loads.
struct counted {
  std::vector<int> numbers;
};

template <class Inspector>
caf::error inspect(Inspector& f, counted& x) {
  std::uint32_t count = 3; // It stands for whatever the stack holds.
  std::ignore = f(count);
  x.numbers.resize(count);
  for (auto& next : x.numbers)
    std::ignore = f(next);
  return {};
}

template <class Stored, class Present>
bool is_another_type() {
  using detail::shape_inspector;
  return detail::shape_change(shape_inspector::shape_of<Stored>(), shape_inspector::shape_of<Present>()).has_value();
}

} // namespace

BOOST_AUTO_TEST_SUITE(state_bytes)

BOOST_AUTO_TEST_CASE(state_has_the_same_fixed_bytes_in_both_styles_of_inspect) {
  const account value{-2, "ab", 1.0, {{"k", {300}}}, 5ms};
  const auto bytes = "\3\2ab\1\0\0\0\0\0\0\xf0\x3f\1\1k\1\xac\2\1\n"s;
  BOOST_TEST(must(to_bytes(value)) == bytes);
  BOOST_TEST(must(to_bytes(old_style_account{value})) == bytes);
  BOOST_CHECK(must(from_bytes<account>(bytes)) == value);
  for (std::size_t size = 0; size < bytes.size(); ++size)
    BOOST_CHECK(!from_bytes<account>(bytes.substr(0, size)));
  BOOST_TEST(fails_with(from_bytes<account>(bytes + 'x'), errc::unreadable_data, "more than"));
}

BOOST_AUTO_TEST_CASE(what_does_not_fit_is_refused) {
  BOOST_TEST(must(from_bytes<std::int64_t>(must(to_bytes(INT64_MIN)))) == INT64_MIN);
  BOOST_TEST(fails_with(from_bytes<std::int8_t>(must(to_bytes(200))), errc::unreadable_data, "does not fit"));
  BOOST_TEST(fails_with(from_bytes<std::vector<int>>("\xff\xff\xff\x7f"), errc::unreadable_data, "too large"));
  BOOST_TEST(fails_with(from_bytes<tree>(std::string(10'000, '\1')), errc::unreadable_data, "100 levels"));
}

BOOST_AUTO_TEST_CASE(key_groups_and_commit_metadata_have_fixed_forms) {
  using namespace detail;
  BOOST_TEST(stable_hash("a") == 0xe40c292cU);
  BOOST_TEST(key_group_of("a", 4096) == 0xd20U);
  const checkpoint_name name{owner_number{3}, checkpoint_number{17}};
  const auto text = with_checkpoint("weir1", "a", name);
  BOOST_TEST(text == "weir1;region=e40c292c;checkpoint=3.17");
  BOOST_CHECK(named_checkpoint(text, "a") == name && !named_checkpoint(text, "b"));
}

BOOST_AUTO_TEST_CASE(a_shape_tells_a_changed_type_from_a_renamed_field) {
  using namespace detail;
  using nested = std::map<std::string, std::optional<std::variant<std::uint8_t, double, std::chrono::milliseconds>>>;
  BOOST_TEST(shape_inspector::shape_of<nested>() == "'map'[(s?<u1d'1/1000'i8>)]");
  BOOST_TEST(shape_inspector::shape_of<counted>() == "(u4)");
  BOOST_TEST(contains(shape_inspector::shape_of<tree>(), "[^]"));
  BOOST_TEST(!shape_change(R"(("a"i"b"i))", R"(("a"i"c"i))").has_value());
  BOOST_TEST(!shape_change("i", R"(("a"i))").has_value());
  BOOST_TEST(shape_change(R"(("a"i"b"i))", R"(("b"i"a"i))").has_value());
  BOOST_TEST(shape_change("i", "u").has_value());
  BOOST_TEST(shape_change("'1/1'i", "'1/1000'i").has_value());
}

BOOST_AUTO_TEST_CASE(a_type_that_would_misread_or_lose_stored_values_is_another_type) {
  using none = std::tuple<>;
  using two = std::pair<int, int>;
  BOOST_TEST((is_another_type<std::variant<none, none>, std::variant<none, none, none>>()));
  BOOST_TEST((is_another_type<std::variant<none, int>, std::variant<int, none>>()));
  BOOST_TEST((is_another_type<std::optional<two>, std::pair<std::optional<int>, int>>()));
  BOOST_TEST((is_another_type<std::int64_t, std::int32_t>()));
  BOOST_TEST((is_another_type<std::vector<int>, std::set<int>>()));
  BOOST_TEST((is_another_type<std::multiset<int>, std::set<int>>()));
  BOOST_TEST((is_another_type<std::set<two>, std::map<int, int>>()));
  BOOST_TEST((!is_another_type<std::vector<std::int32_t>, std::vector<std::int64_t>>()));
  BOOST_TEST((!is_another_type<std::pair<two, int>, std::tuple<int, int, int>>()));
  BOOST_TEST((!is_another_type<account, old_style_account>()));
}

BOOST_AUTO_TEST_CASE(a_shape_shows_a_value_as_json) {
  const account value{-2, "ab", 1.0, {{"k", {300}}}, 5ms};
  const auto shown = detail::shaped_json(detail::shape_inspector::shape_of<account>(), must(to_bytes(value)), false);
  BOOST_TEST(shown.value().dump() == R"({"balance":-2,"name":"ab","rate":1.0,"lists":[["k",[300]]],"choice":5})");
}

BOOST_AUTO_TEST_CASE(the_keys_of_a_map_sort_as_their_bytes_do) {
  using key = std::tuple<std::int32_t, std::string, std::uint64_t>;
  std::set<key> keys;
  for (const auto number : {INT32_MIN, -1, 0, 1, 256, INT32_MAX})
    for (const auto& text : {""s, "\0"s, "\0\0"s, "\0\1"s, "\1"s, "a"s, "a\0"s, "ab"s, "\xff"s})
      for (const auto last : {std::uint64_t{0}, UINT64_MAX})
        keys.emplace(number, text, last);
  for (std::string previous; const auto& next : keys) {
    const auto bytes = detail::ordered_bytes(next);
    std::string_view rest = bytes;
    BOOST_CHECK(std::exchange(previous, bytes) < bytes && detail::take_ordered<key>(rest) == next && rest.empty());
  }
}

BOOST_AUTO_TEST_SUITE_END()
