// SPDX-License-Identifier: Apache-2.0
#include "support/blocks.hpp"

#include <weir/protocol/batch.hpp>
#include <weir/protocol/record_mapping.hpp>

#include <random>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;
using namespace std::string_view_literals;

namespace {

template <class T>
T decoded(std::string_view bytes) {
  T value{};
  must(codec<T>::decode(bytes, value));
  return value;
}

packed_batch pack(const std::vector<raw_record>& records, const ack_state::policy& policy = {}) {
  record_block block;
  for (const auto& next : records)
    block.append(next);
  return {{"topic", 3}, epoch{7}, 9, std::make_shared<record_block>(block), std::make_shared<ack_state>(policy)};
}

packed_batch pack_values(const std::vector<std::string_view>& values, const ack_state::policy& policy = {}) {
  std::vector<raw_record> records;
  records.reserve(values.size());
  for (const auto value : values)
    records.push_back({{std::ssize(records)}, -1, std::nullopt, value, {}});
  return pack(records, policy);
}

offsets visited(const auto& records) {
  offsets all;
  for (const auto& record : records)
    all.push_back(record.offset.value);
  return all;
}

static_assert(std::ranges::input_range<batch<std::string, double>>);

} // namespace

BOOST_AUTO_TEST_SUITE(batches)

BOOST_AUTO_TEST_CASE(codecs_read_what_javas_serialisers_write) {
  BOOST_TEST(decoded<std::int32_t>("\xff\xff\xff\xfe") == -2);
  BOOST_TEST(decoded<std::uint32_t>("\xff\xff\xff\xfe") == 4'294'967'294U);
  BOOST_TEST(decoded<std::int64_t>("\x80\0\0\0\0\0\0\x01"sv) == INT64_MIN + 1);
  BOOST_TEST(decoded<std::uint64_t>("\x80\0\0\0\0\0\0\x01"sv) == 9'223'372'036'854'775'809U);
  BOOST_TEST(decoded<float>("\x3f\xc0\0\0"sv) == 1.5F);
  BOOST_TEST(decoded<double>("\xc0\x04\0\0\0\0\0\0"sv) == -2.5);
  BOOST_TEST(decoded<std::string>("a\0\xff"sv) == "a\0\xff"sv);
  BOOST_CHECK((decoded<blob>("\0\xff"sv) == blob{std::byte{0}, std::byte{255}}));
  std::int64_t number = 0;
  for (const auto bytes : {""sv, "1234"sv, "123456789"sv})
    BOOST_TEST(fails_with(codec<std::int64_t>::decode(bytes, number), errc::malformed_record, "needs 8"));
}

BOOST_AUTO_TEST_CASE(null_differs_from_empty_and_nothing_lingers_from_the_record_before) {
  std::string headers;
  pack_header(headers, "a", "");
  pack_header(headers, "a", std::nullopt);
  const batch<std::string, std::string> records{pack({{{5}, 1000, "", "", headers}, {{8}, -1, {}, {}, {}}}), nullptr};
  auto next = records.begin();
  BOOST_CHECK(next->key == "" && next->value == "" && next->timestamp == timestamp{1000ms});
  BOOST_CHECK((next->headers == std::vector<header>{{"a", ""}, {"a", std::nullopt}}));
  ++next;
  BOOST_CHECK(!next->key && !next->value && !next->timestamp && next->headers.empty());
  BOOST_CHECK(next->topic == "topic" && next->partition == 3 && next->offset == offset{8});
  BOOST_CHECK(++next == records.end());
}

BOOST_AUTO_TEST_CASE(a_bad_key_or_value_is_dropped_and_counted_once) {
  const auto packed =
      pack({{{0}, -1, "1234", "1234", {}}, {{1}, -1, "bad", "1234", {}}, {{2}, -1, {}, "bad", {}}}, {true});
  const batch<std::int32_t, std::int32_t> records{packed, nullptr};
  CHECK_SAME(visited(records), offsets{0});
  CHECK_SAME(visited(records), offsets{0});
  dropped_records malformed;
  dropped_records failed;
  packed.ack_state->take_dropped({3}, malformed, failed);
  BOOST_TEST(malformed.count == 2U);
  BOOST_TEST(malformed.first_reason == "key: has 3 bytes, but its type needs 4");
}

BOOST_AUTO_TEST_CASE(try_later_and_a_throwing_codec_hide_the_rest_and_drop_nothing) {
  const auto overrides = std::make_shared<codecs<blob, std::string>>();
  overrides->value = [](std::string_view bytes, std::string&) -> expected<void> {
    if (bytes == "throw")
      throw std::runtime_error{"no registry"};
    return bytes == "later" ? fail(errc::try_later, "no registry") : expected<void>{};
  };
  for (const auto* trouble : {"later", "throw"}) {
    const auto packed = pack_values({"fine", trouble, "fine"}, {true});
    CHECK_SAME(visited(batch<blob, std::string>{packed, overrides}), offsets{0});
    BOOST_TEST(packed.ack_state->limit() == offset{1});
  }
}

BOOST_AUTO_TEST_CASE(each_record_stops_at_the_record_that_throws_and_skips_stale_batches) {
  offsets seen;
  auto handler = each_record<blob, std::string>([&](const auto& record) {
    seen.push_back(record.offset.value);
    if (record.value == "bad")
      throw std::runtime_error{"bad"};
  });
  const auto packed = pack_values({"fine", "bad", "fine"});
  handler({packed, nullptr});
  BOOST_TEST(packed.ack_state->limit() == offset{1});
  packed.ack_state->mark_stale();
  handler({packed, nullptr});
  CHECK_SAME(seen, (offsets{0, 1}));
}

BOOST_AUTO_TEST_CASE(retrying_a_whole_batch_leaves_earlier_batches_done) {
  const auto packed = pack({{{40}, -1, {}, {}, {}}});
  batch<blob, blob>{packed, nullptr}.retry_from({0});
  BOOST_TEST(packed.ack_state->limit() == offset{40});
}

BOOST_AUTO_TEST_CASE(records_map_into_the_users_struct) {
  struct row {
    std::string customer = "nobody";
    std::optional<double> price;
    std::string from;
    std::int32_t shard = 0;
    std::int64_t place = 0;
    std::int64_t time = 0;
    std::vector<header> notes;
  };
  const auto to_row =
      into<row>(key_to(&row::customer), value_to(&row::price), topic_to(&row::from), partition_to(&row::shard),
                offset_to(&row::place), timestamp_to(&row::time), headers_to(&row::notes));
  const auto full = to_row(record<std::string, double>{"ann", 2.5, "t", 4, {9}, timestamp{77ms}, {{"h", "v"}}});
  BOOST_CHECK(full.customer == "ann" && full.price == 2.5 && full.from == "t" && full.shard == 4);
  BOOST_CHECK(full.place == 9 && full.time == 77 && full.notes.size() == 1);
  const auto nulls = to_row(record<std::string, double>{});
  BOOST_CHECK(nulls.customer == "nobody" && !nulls.price);
}

BOOST_AUTO_TEST_CASE(the_wire_form_is_fixed_and_versioned) {
  const auto bytes = to_wire(pack({{{5}, 6, std::nullopt, "v", {}}}));
  BOOST_TEST(bytes == "\x01\x05\0\0\0topic\x03\0\0\0\x07\0\0\0\0\0\0\0\x09\0\0\0\0\0\0\0\0\x1d\0\0\0"
                      "\x05\0\0\0\0\0\0\0\x06\0\0\0\0\0\0\0\xff\xff\xff\xff\x01\0\0\0\0\0\0\0v"sv);
  BOOST_TEST(to_wire(must(from_wire(bytes))) == bytes);
  BOOST_TEST(fails_with(from_wire('\x02' + bytes.substr(1)), errc::unsupported, "format version 2"));
}

BOOST_AUTO_TEST_CASE(damaged_wire_forms_are_refused_or_read_whole) {
  std::string headers;
  pack_header(headers, "name", "value");
  const auto bytes = to_wire(pack({{{5}, 6, "key", "value", headers}, {{6}, 7, {}, {}, {}}}));
  for (std::size_t size = 0; size < bytes.size(); ++size)
    BOOST_TEST(!from_wire(bytes.substr(0, size)).has_value());
  std::mt19937 random{1};
  for (int round = 0; round < 5000; ++round) {
    auto damaged = bytes;
    damaged[random() % damaged.size()] = static_cast<char>(random());
    if (const auto parsed = from_wire(damaged))
      BOOST_REQUIRE(to_wire(*parsed) == damaged);
  }
}

BOOST_AUTO_TEST_CASE(views_point_into_the_batch_and_end_where_a_retry_begins) {
  const auto packed = pack_values({"tea", "rice", "salt"});
  const batch<std::string, double> records{packed, nullptr};
  const auto bytes = packed.records->bytes();
  for (const auto& view : records.views())
    BOOST_CHECK(view.value->data() == bytes.data() + bytes.find(*view.value));
  CHECK_SAME(visited(records.views()), range(0, 3));
  records.retry_from(offset{2});
  CHECK_SAME(visited(records.views()), range(0, 2));
}

BOOST_AUTO_TEST_SUITE_END()
