// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/protocol/detail/record_block.hpp>
#include <weir/protocol/detail/text_pieces.hpp>
#include <weir/protocol/json_writer.hpp>
#include <weir/protocol/text.hpp>

#include <nlohmann/json.hpp>

#include <random>

using namespace weir;
using namespace weir::test;

namespace {

template <class T>
std::string json_of(T value) {
  std::string line;
  must(json_writer::make()).append(line, record<std::string, T>{{}, value, "", 0, {}, {}, {}});
  const auto start = line.find("\"message\":") + 10;
  return line.substr(start, line.find(",\"headers\"") - start);
}

bool has_control_code(const std::string& text) {
  for (std::size_t i = 0; i < text.size(); ++i)
    if (const auto byte = static_cast<unsigned char>(text[i]);
        byte < 0x20 || byte == 0x7f || (byte == 0xc2 && static_cast<unsigned char>(text[i + 1]) < 0xa0))
      return true;
  return false;
}

} // namespace

BOOST_AUTO_TEST_SUITE(json)

BOOST_AUTO_TEST_CASE(fields_can_be_renamed) {
  std::string line;
  must(json_writer::make({{"message", "key"}, {"key", "a\"b"}}))
      .append(line, record<std::int32_t, std::string>{-1, {}, "t", 2, {3}, timestamp{4ms}, {{"h", "v"}, {"n", {}}}});
  BOOST_TEST(line == R"({"topic":"t","partition":2,"offset":3,"messageTimestamp":4,"a\"b":-1,"key":null,)"
                     R"("headers":[["h","v"],["n",null]]})");
  BOOST_TEST(fails_with(json_writer::make({{"value", "v"}}), errc::invalid_option, "no JSON field 'value'"));
  BOOST_TEST(fails_with(json_writer::make({{"message", "key"}}), errc::invalid_option, "two JSON fields"));
  BOOST_TEST(fails_with(json_writer::make({{"message", ""}}), errc::invalid_option, "is empty"));
}

BOOST_AUTO_TEST_CASE(numbers_are_exact_and_blobs_are_base64) {
  BOOST_TEST(json_of(UINT64_MAX) == "18446744073709551615");
  BOOST_TEST(json_of(0.1F) == "0.1");
  BOOST_TEST(json_of(-1e300) == "-1e+300");
  BOOST_TEST(json_of(std::nan("")) == "\"NaN\"");
  BOOST_TEST(json_of(-HUGE_VALF) == "\"-Infinity\"");
  BOOST_TEST(json_of(blob{std::byte{0}, std::byte{255}}) == "\"AP8=\"");
  BOOST_TEST(json_of(blob{}) == "\"\"");
}

BOOST_AUTO_TEST_CASE(text_stays_readable_and_control_codes_are_escaped) {
  BOOST_TEST(json_of(std::string{"größe 日本\n"}) == "\"größe 日本\\n\"");
  BOOST_TEST(printable("\"é\" \x1b[2J \xc2\x9b \x7f \xff") == "\"é\" \\u001b[2J \\u009b \\u007f \xef\xbf\xbd");
}

BOOST_AUTO_TEST_CASE(a_broken_character_takes_none_of_the_text_around_it) {
  BOOST_TEST(printable("caf\xe9 4") == "caf\xef\xbf\xbd 4");
  BOOST_TEST(printable("cut \xe2\x82") == "cut \xef\xbf\xbd");
}

BOOST_AUTO_TEST_CASE(only_invalid_bytes_count_as_replaced) {
  auto writer = must(json_writer::make());
  std::string out;
  writer.append(out, record<blob, std::string>{{}, "\xef\xbf\xbd", "", 0, {}, {}, {}});
  BOOST_TEST(!writer.has_replaced_bytes());
  writer.append(out, record<blob, std::string>{{}, "\xef\xbf", "", 0, {}, {}, {}});
  BOOST_TEST(writer.has_replaced_bytes());
}

BOOST_AUTO_TEST_CASE(any_bytes_give_valid_json_without_control_codes) {
  std::mt19937 random{1};
  auto writer = must(json_writer::make());
  for (int round = 0; round < 2000; ++round) {
    std::string bytes(random() % 12, '\0');
    std::ranges::generate(bytes, [&] { return static_cast<char>(random() % 4 == 0 ? 0xc2 : random()); });
    std::string line;
    writer.append(line, record<std::string, std::string>{bytes, bytes, "t", 0, {}, {}, {{bytes, bytes}}});
    BOOST_REQUIRE(nlohmann::json::accept(line));
    BOOST_REQUIRE(!has_control_code(line) && !has_control_code(printable(bytes)));
  }
}

BOOST_AUTO_TEST_CASE(a_record_in_pieces_gives_the_same_text_wherever_a_character_meets_the_end_of_a_piece) {
  const blob key(detail::max_piece_size + 1, std::byte{7});
  for (const std::string_view text : {"\xf0\x9f\x98\x80\xc2\x9b", "\xf0\x9f\x98\x80\x80\x80\xe2\x82"}) {
    for (std::size_t before = 1; before <= 5; before += 2) {
      const auto value = std::string(detail::max_piece_size - before, 'a').append(text);
      auto writer = must(json_writer::make());
      std::string whole;
      writer.append(whole, record<blob, std::string>{key, value, "t", 1, {2}, {}, {{"h", "\xff"}, {"n", {}}}});
      std::string headers;
      detail::pack_header(headers, "h", "\xff");
      detail::pack_header(headers, "n", {});
      std::string drained;
      std::string out;
      writer = must(json_writer::make());
      writer.append(out, {{}, {}, "t", 1, {2}, {}, header_range{headers}}, std::optional{std::span{key}},
                    std::optional<std::string_view>{value}, [&] {
                      BOOST_TEST(out.size() < 2 * detail::max_piece_size);
                      drained += std::exchange(out, {});
                    });
      BOOST_TEST((drained + out == whole && out.size() < 100));
      BOOST_TEST(writer.has_replaced_bytes());
    }
  }
}

BOOST_AUTO_TEST_SUITE_END()
