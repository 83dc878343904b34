// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/config/detail/time_or_age.hpp>
#include <weir/config/values.hpp>

using namespace weir;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(values)

BOOST_AUTO_TEST_CASE(durations_need_a_unit) {
  for (const auto& [text, count] :
       {std::pair{"250ms", 250}, {"0.1s", 100}, {" 5 S ", 5000}, {"2min", 120'000}, {"0", 0}})
    BOOST_TEST(must(parse_duration(text)).count() == count);
  for (const auto* text : {"5", "", "s", "1,5s", "5 fortnights", "999999999999999999d", "1e3s"})
    BOOST_TEST(fails_with(parse_duration(text), errc::invalid_option, "is not a duration"));
}

BOOST_AUTO_TEST_CASE(sizes_take_binary_and_decimal_units) {
  for (const auto& [text, bytes] :
       {std::pair{"64MiB", 67'108'864U}, {"64m", 67'108'864U}, {"1.5 KiB", 1536U}, {"2MB", 2'000'000U}, {"77", 77U}})
    BOOST_TEST(must(parse_size(text)) == bytes);
  for (const auto* text : {"-1", "lots", "64 MiBs", "999999999999999999GiB"})
    BOOST_TEST(fails_with(parse_size(text), errc::invalid_option, "is not a size"));
}

BOOST_AUTO_TEST_CASE(times_are_milliseconds_or_carry_their_zone) {
  for (const auto* text :
       {"1700000000500", "2023-11-14T22:13:20.5Z", "2023-11-14 23:13:20,500999+01:00", "2023-11-14t16:43:20.500-0530"})
    BOOST_TEST(must(parse_time(text)).time_since_epoch().count() == 1'700'000'000'500);
  for (const auto* text :
       {"2023-11-14T22:13:20", "2023-11-14", "2023-02-30T00:00Z", "2023-11-14T24:00Z", "-5", "01/02/2024"})
    BOOST_TEST(fails_with(parse_time(text), errc::invalid_option, "with its zone"));
}

BOOST_AUTO_TEST_CASE(an_age_counts_back_from_now_and_nothing_else_is_guessed) {
  const auto parse = [](const char* text) { return detail::parse_time_or_age(text, timestamp{1'700'005'400'000ms}); };
  for (const auto* text : {"90m", "1.5h", "1h30m", "1h 29min 60s", "1700000000000", "2023-11-14T23:13:20+01:00"})
    BOOST_TEST(must(parse(text)).time_since_epoch().count() == 1'700'000'000'000);
  BOOST_TEST(must(parse("now")).time_since_epoch().count() == 1'700'005'400'000);
  for (const auto* text : {"0", "99999d", "99999d99999d"})
    BOOST_TEST(must(parse(text)).time_since_epoch().count() == 0);
  BOOST_TEST(fails_with(parse("2023-11-14 22:13"), errc::invalid_option, "'2023-11-14 22:13Z' for UTC"));
  BOOST_TEST(fails_with(parse("2023-11-14"), errc::invalid_option, "'2023-11-14T00:00Z' for UTC"));
  BOOST_TEST(fails_with(parse("1700000000"), errc::invalid_option, "write 1700000000000"));
  for (const auto* text : {"1700000000000999", "1700000000000999999"})
    BOOST_TEST(fails_with(parse(text), errc::invalid_option, "write 1700000000000"));
  for (const auto* text : {"30", "20260131", "202601310930", "20260131093000"})
    BOOST_TEST(fails_with(parse(text), errc::invalid_option, "have 13 digits"));
  for (const auto* text : {"", "-20m", "1M", "1h30", "2w", "yesterday", "09:30", "2023-02-30T00:00Z"})
    BOOST_TEST(fails_with(parse(text), errc::invalid_option, "is not a time"));
}

BOOST_AUTO_TEST_CASE(quantities_print_in_their_largest_exact_unit) {
  BOOST_TEST(format_duration(300s) == "5m");
  BOOST_TEST(format_duration(1500ms) == "1500ms");
  BOOST_TEST(format_size(64U << 20U) == "64MiB");
}

BOOST_AUTO_TEST_SUITE_END()
