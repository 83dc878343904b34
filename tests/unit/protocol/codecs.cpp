// SPDX-License-Identifier: Apache-2.0

#include "support/checks.hpp"

#include <weir/protocol/batch.hpp>
#include <weir/protocol/codec_choice.hpp>
#include <weir/protocol/json_codec.hpp>
#include <weir/protocol/outgoing.hpp>
#include <weir/protocol/protobuf_codec.hpp>
#include <weir/protocol/state_bytes.hpp>

#include <google/protobuf/struct.pb.h>

using namespace weir;
using namespace weir::test;

namespace catalogue {

struct article {
  std::string name;
  std::int64_t cents = 0;
  friend bool operator==(const article&, const article&) = default;

  template <class Inspector>
  friend auto inspect(Inspector& f, article& x) {
    return f(x.name, x.cents);
  }
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(article, name, cents)

struct reading {
  std::int32_t count = 0;
  std::vector<std::uint8_t> sizes;
  float level = 0;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(reading, count, sizes, level)

using as_json = json_codec<article>;
using as_bytes = inspect_codec<article>;

} // namespace catalogue

template <>
struct weir::codec<catalogue::article>
    : by_topic<when<"legacy", catalogue::as_bytes>,
               otherwise<by_header<"content-type", when<"application/json", catalogue::as_json>,
                                   when<"application/x-weir", catalogue::as_bytes>>>> {};

namespace {

using catalogue::article;

template <class Codec, class T = article>
expected<T> decoded_by(std::string_view bytes) {
  T value;
  return Codec::decode(bytes, value).map([&] { return value; });
}

template <class Codec>
expected<std::string> encoded_by(const auto& value) {
  std::string bytes;
  return Codec::encode(value, bytes).map([&] { return bytes; });
}

google::protobuf::Value nested_lists(int depth) {
  google::protobuf::Value outer;
  auto* inner = &outer;
  for (; depth > 0; --depth)
    inner = inner->mutable_list_value()->add_values();
  inner->set_string_value("core");
  return outer;
}

} // namespace

BOOST_AUTO_TEST_SUITE(codec_kinds)

BOOST_AUTO_TEST_CASE(json_goes_into_a_struct_and_back) {
  using catalogue::as_json;
  BOOST_TEST(must(encoded_by<as_json>(article{"tea", 450})) == R"({"cents":450,"name":"tea"})");
  BOOST_CHECK(must(decoded_by<as_json>("\xef\xbb\xbf{\r\n \"name\": \"tea\", \"cents\": 450, \"more\": [] }\r\n")) ==
              (article{"tea", 450}));
  for (const auto& [text, reason] :
       std::map<std::string, std::string>{{"", "ends too early"},
                                          {R"({"name":hunter2})", "at byte 9"},
                                          {R"({"name":"tea"})", "key 'cents' not found"},
                                          {R"({"name":"tea","cents":"450"})", "must be number"},
                                          {std::string{"{}\0{", 4}, "NUL"},
                                          {std::string(1'000'000, '['), "nested more than 100 levels"}})
    BOOST_TEST(fails_with(decoded_by<as_json>(text), errc::malformed_record, reason));
  BOOST_TEST(fails_with(encoded_by<as_json>(article{"\xff"}), errc::malformed_record, "UTF-8"));
}

BOOST_AUTO_TEST_CASE(each_codec_has_a_limit_of_size_in_both_directions) {
  const article large{std::string(100, 'x')};
  BOOST_TEST(fails_with(encoded_by<json_codec<article, 64>>(large), errc::malformed_record, "longer than 64"));
  BOOST_TEST(fails_with(decoded_by<json_codec<article, 64>>(large.name), errc::malformed_record, "longer than 64"));
  BOOST_TEST(fails_with(encoded_by<inspect_codec<article, 64>>(large), errc::malformed_record, "takes 64"));
  BOOST_TEST(fails_with(decoded_by<inspect_codec<article, 64>>(large.name), errc::malformed_record, "takes 64"));
  using small = protobuf_codec<google::protobuf::Value, 64>;
  BOOST_TEST(fails_with(encoded_by<small>(nested_lists(30)), errc::malformed_record, "takes 64"));
  BOOST_TEST(fails_with(decoded_by<small, google::protobuf::Value>(large.name), errc::malformed_record, "takes 64"));
}

BOOST_AUTO_TEST_CASE(protobuf_goes_both_ways_and_refuses_damage_and_deep_nesting) {
  using google::protobuf::Value;
  using wire = protobuf_codec<Value>;
  const auto bytes = must(encoded_by<wire>(nested_lists(1)));
  BOOST_TEST(bytes == "\x32\x08\x0a\x06\x1a\x04"
                      "core");
  auto reused = nested_lists(1);
  must(wire::decode(bytes, reused));
  BOOST_TEST(reused.list_value().values_size() == 1);
  BOOST_TEST(
      fails_with(decoded_by<wire, Value>(bytes.substr(0, 7)), errc::malformed_record, "no google.protobuf.Value"));
  BOOST_TEST(succeeds(decoded_by<wire, Value>(nested_lists(50).SerializeAsString())));
  BOOST_TEST(
      fails_with(decoded_by<wire, Value>(nested_lists(51).SerializeAsString()), errc::malformed_record, "100 levels"));
}

BOOST_AUTO_TEST_CASE(a_topic_or_a_header_chooses_the_codec_in_both_directions) {
  const article tea{"tea", 450};
  using sent = outgoing<std::string, article>;
  for (const auto& [next, is_json] :
       {std::pair{sent{.value = tea, .topic = "legacy"}, false},
        {sent{.value = tea, .topic = "new", .headers = {{"content-type", "application/json"}}}, true},
        {sent{.value = tea, .headers = {{"content-type", "application/json"}, {"content-type", "application/x-weir"}}},
         false}}) {
    const auto set = record_set{}.add(next);
    auto rest = set.bytes();
    const auto raw = detail::take_record(rest).bytes;
    BOOST_TEST(raw.value->starts_with('{') == is_json);
    const auto block = std::make_shared<detail::record_block>();
    block->append(raw);
    const batch<std::string, article> read{
        {{next.topic, 0}, {}, 0, block, std::make_shared<detail::ack_state>(detail::ack_state::policy{})}, nullptr};
    BOOST_CHECK(read.begin() != read.end() && read.begin()->value == tea);
  }
  BOOST_TEST(contains(record_set{}.add(sent{.value = tea}).problem()->message,
                      "no codec for the header content-type, which is absent"));
  BOOST_TEST(
      contains(record_set{}.add(sent{.value = tea, .headers = {{"content-type", "text/xml"}}}).problem()->message,
               "content-type 'text/xml'"));
}

BOOST_AUTO_TEST_CASE(a_json_number_that_its_field_cannot_hold_is_malformed_in_both_directions) {
  using catalogue::reading;
  using codec = json_codec<reading>;
  const auto with = [](const std::string& count, const std::string& sizes = "[1]", const std::string& level = "0.1") {
    return decoded_by<codec, reading>(R"({"count":)" + count + R"(,"sizes":)" + sizes + R"(,"level":)" + level + "}");
  };
  BOOST_TEST(must(with("-2147483648")).count == INT32_MIN);
  BOOST_TEST(must(with("12.0")).count == 12);
  for (const auto* count : {"4294967297", "2147483648", "12.99", "true", "1e30"})
    BOOST_TEST(fails_with(with(count), errc::malformed_record, "count"));
  for (const auto* sizes : {"[1,-1]", "[256]"})
    BOOST_TEST(fails_with(with("1", sizes), errc::malformed_record, "sizes"));
  BOOST_TEST(fails_with(with("1", "[]", "1e300"), errc::malformed_record, "level"));
  for (const auto level : {std::numeric_limits<float>::quiet_NaN(), std::numeric_limits<float>::infinity()})
    BOOST_TEST(fails_with(encoded_by<codec>(reading{1, {}, level}), errc::malformed_record, "level"));
}

BOOST_AUTO_TEST_SUITE_END()
