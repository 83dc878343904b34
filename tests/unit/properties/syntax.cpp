// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/config/detail/properties/grammar.hpp>
#include <weir/config/detail/properties/jaas.hpp>

using namespace weir;
using namespace weir::detail::loading;
using namespace weir::test;
using namespace std::string_view_literals;

namespace {

std::string entries_in(std::string_view text) {
  std::string all;
  for (const auto& [name, value, origin] : must(parse_properties(text, "f")))
    all.append(origin).append("<").append(name).append("><").append(value).append(">");
  return all;
}

std::string jaas_option(const std::string& options) {
  return must(parse_jaas("a.Module required " + options)).options.at("x");
}

} // namespace

BOOST_AUTO_TEST_SUITE(property_syntax)

BOOST_AUTO_TEST_CASE(a_name_ends_at_an_equals_sign_a_colon_or_a_blank) {
  BOOST_TEST(entries_in("a=1\nb : 2\n\t c\f3 4\nd\ne==:5\nf :=6") ==
             "f:1<a><1>f:2<b><2>f:3<c><3 4>f:4<d><>f:5<e><=:5>f:6<f><=6>");
  BOOST_TEST(entries_in(R"(a\=b\ c\:=1)") == "f:1<a=b c:><1>");
}

BOOST_AUTO_TEST_CASE(lines_are_counted_with_each_kind_of_line_end) {
  BOOST_TEST(entries_in("a=1\rb=2\r\n\n\rc=3") == "f:1<a><1>f:2<b><2>f:5<c><3>");
}

BOOST_AUTO_TEST_CASE(a_comment_takes_a_whole_line_and_is_never_continued) {
  BOOST_TEST(entries_in(" # a=1\\\nb=2 # kept\n!c=3") == "f:2<b><2 # kept>");
}

BOOST_AUTO_TEST_CASE(an_odd_number_of_backslashes_continues_a_line) {
  BOOST_TEST(entries_in("a=1,\\\r\n   #2\nb=\\\\\nc=3\\\n\nd=4\\") == R"(f:1<a><1,#2>f:3<b><\>f:4<c><3>f:6<d><4>)");
}

BOOST_AUTO_TEST_CASE(escapes_become_utf8) {
  BOOST_TEST(entries_in(R"(a=\t\n\r\f\q\\u\u0041\u00e9\u20AC\ud83d\ude00)") == "f:1<a><\t\n\r\fq\\uAé€😀>");
  for (const auto* text : {R"(a=C:\users)", R"(a=\u12)", R"(a=\ud83d)", R"(a=\ude00\ude00)", R"(a=\ud83d\u0041)"})
    BOOST_TEST(fails_with(parse_properties(text, "f"), errc::invalid_option, R"(f:1: \u needs)"));
}

BOOST_AUTO_TEST_CASE(only_utf8_is_read) {
  BOOST_TEST(entries_in("\xef\xbb\xbfz=ñ") == "f:1<z><ñ>");
  for (const auto& [text, part] : {std::pair{"\xff\xfez\0"sv, "UTF-16"},
                                   {"\xfe\xff\0z"sv, "UTF-16"},
                                   {"\xff\xfe\0\0z\0\0\0"sv, "UTF-32"},
                                   {"\0\0\xfe\xff"sv, "UTF-32"},
                                   {"z\0=\0"sv, "f:1: the line is not UTF-8"},
                                   {"a=1\nb=\xf1o"sv, "f:2: the line is not UTF-8"}})
    BOOST_TEST(fails_with(parse_properties(text, "f"), errc::invalid_option, part));
}

BOOST_AUTO_TEST_CASE(jaas_values_are_words_or_in_either_quotes) {
  BOOST_TEST(jaas_option("x=$a-b_c.9;") == "$a-b_c.9");
  BOOST_TEST(jaas_option(R"(x = "a'; b=/*c*/" ;)") == "a'; b=/*c*/");
  BOOST_TEST(jaas_option(R"('x'='a"b\'';)") == R"(a"b')");
  BOOST_TEST(jaas_option(R"(x="\\\"\n\q\101\351\477";)") == "\\\"\nqAé'7");
  BOOST_TEST(jaas_option("x=1 x=2;") == "2");
}

BOOST_AUTO_TEST_CASE(jaas_comments_are_skipped) {
  BOOST_TEST(jaas_option("/* x=1; */ // x=2;\n x=3 / x=4;\n; // end") == "3");
}

BOOST_AUTO_TEST_CASE(each_jaas_refusal_gives_its_reason) {
  for (const auto& [text, part] : {std::pair{"", "must start with a login module"},
                                   {"M x=1;", "control flag"},
                                   {"M Required x='1'", "semicolon is missing"},
                                   {"M optional x='1;", "quote is not closed"},
                                   {"M required x=1 y;", "option 2"},
                                   {"M required x=a+b;", "option 2"},
                                   {"M required x=“a”;", "typographic"},
                                   {"M required; N required;", "one login module"}})
    BOOST_TEST(fails_with(parse_jaas(text), errc::invalid_option, part));
}

BOOST_AUTO_TEST_SUITE_END()
