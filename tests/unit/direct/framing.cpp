// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/runtime/direct/messages/framing.hpp>
#include <weir/runtime/direct/messages/sasl.hpp>
#include <weir/runtime/direct/messages/versions.hpp>

using namespace weir;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(framing)

using namespace weir::detail::direct;
using namespace std::string_literals;

BOOST_AUTO_TEST_CASE(a_request_header_has_tags_only_in_a_flexible_version_and_always_the_old_client_id) {
  BOOST_TEST(frame_request({api_key::fetch, 11, "body"}, 258, "me") == "\0\0\0\20\0\1\0\13\0\0\1\2\0\2mebody"s);
  BOOST_TEST(frame_request({api_key::fetch, 12, "body"}, 258, "me") == "\0\0\0\21\0\1\0\14\0\0\1\2\0\2me\0body"s);
}

BOOST_AUTO_TEST_CASE(the_start_of_a_response_is_checked_as_soon_as_each_field_is_there) {
  const auto check = [](const std::string& start) { return check_response_start(start, 7, {256, "the.setting"}); };
  const auto largest = "\0\0\1\0\0\0\0\7"s;
  for (std::size_t size = 0; size < largest.size(); ++size)
    BOOST_TEST(!must(check(largest.substr(0, size))).has_value());
  BOOST_TEST(must(check(largest)).value_or(0) == 252U);
  BOOST_TEST(
      fails_with(check("\0\0\1\1"s), errc::unreadable_data, "257 bytes is larger than the.setting, which is 256"));
  BOOST_TEST(fails_with(check("\0\0\0\3"s), errc::unreadable_data, "its size is 3"));
  BOOST_TEST(fails_with(check("\377\377\377\377"s), errc::unreadable_data, "its size is -1"));
  BOOST_TEST(fails_with(check("\0\0\1\0\0\0\0\6"s), errc::unreadable_data, "correlation id is 6, not 7"));
}

BOOST_AUTO_TEST_CASE(a_response_header_has_tags_in_a_flexible_version_but_never_for_api_versions) {
  const auto tags = "\2\5\3xyz\6\0"s;
  const auto rest = tags + "body";
  BOOST_TEST(must(response_body(api_key::fetch, 12, rest)) == "body");
  BOOST_TEST(must(response_body(api_key::fetch, 11, rest)) == rest);
  BOOST_TEST(must(response_body(api_key::api_versions, 3, rest)) == rest);
  for (std::size_t size = 0; size < tags.size(); ++size)
    BOOST_TEST(fails_with(response_body(api_key::fetch, 12, tags.substr(0, size)), errc::unreadable_data, "cut short"));
}

BOOST_AUTO_TEST_CASE(api_versions_are_read_in_both_forms_and_a_large_key_is_not_taken_for_a_small_one) {
  BOOST_TEST(versions_request(0, "weir", "1").body.empty());
  BOOST_TEST(versions_request(3, "weir", "1").body == "\5weir\0021\0"s);
  const auto old_form = "\0\0\0\0\0\2"s + "\0\1\0\4\0\13"s + "\1\1\0\0\0\1"s;
  BOOST_TEST(must(parse_versions(0, old_form)).offered.choose(api_key::fetch).value_or(0) == 11);
  const auto flexible = "\0\0\2"s + "\0\1\0\4\0\22\0"s + "\0\0\0\0"s + "\1\1\2ab"s;
  BOOST_TEST(must(parse_versions(3, flexible)).offered.choose(api_key::fetch).value_or(0) == 16);
  for (std::size_t size = 0; size < flexible.size(); ++size)
    BOOST_TEST(fails_with(parse_versions(3, flexible.substr(0, size)), errc::unreadable_data, "ApiVersions"));
  BOOST_TEST((must(parse_versions(3, "\0\43\0\0\0\0"s)).code == kafka_error::unsupported_version));
}

BOOST_AUTO_TEST_CASE(sasl_authenticate_has_a_lifetime_from_version_1_and_is_flexible_from_2) {
  BOOST_TEST(sasl_authenticate_request(1, "hi").body == "\0\0\0\2hi"s);
  BOOST_TEST(sasl_authenticate_request(2, "hi").body == "\3hi\0"s);
  const auto first = "\0\0\377\377\0\0\0\2ok"s;
  const auto lifetime = "\0\0\0\0\0\0\1\0"s;
  BOOST_TEST(must(parse_sasl_authenticate(0, first)).challenge == "ok");
  BOOST_TEST(must(parse_sasl_authenticate(1, first + lifetime)).session_lifetime.count() == 256);
  BOOST_TEST(must(parse_sasl_authenticate(2, "\0\72\3no\1"s + lifetime + '\0')).problem == "no");
  BOOST_TEST(fails_with(parse_sasl_authenticate(1, first), errc::unreadable_data, "SaslAuthenticate"));
}

BOOST_AUTO_TEST_SUITE_END()
