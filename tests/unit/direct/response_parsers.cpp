// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/runtime/direct/messages/epoch_end.hpp>
#include <weir/runtime/direct/messages/fetch.hpp>
#include <weir/runtime/direct/messages/metadata.hpp>

BOOST_AUTO_TEST_SUITE(response_parsers)

using namespace weir;
using namespace weir::test;
using namespace weir::detail::direct;

namespace {

constexpr topic_id orders_id{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16};

/// Writes a body by Kafka's schemas, without Weir's own writer.
struct body_writer {
  int version = 0;
  bool is_flexible = false;
  bool has_tags = false; ///< Each structure ends with tags that no version defines.
  int huge_length = -1;  ///< The number of the length that is written as the largest possible.
  int lengths = 0;
  std::string bytes{};

  body_writer& number(unsigned size, std::int64_t value, int since = 0, int until = INT16_MAX) {
    while (version >= since && version <= until && size-- > 0)
      bytes += static_cast<char>(static_cast<std::uint64_t>(value) >> (8 * size));
    return *this;
  }

  body_writer& count(int value, unsigned size = 4) {
    if (lengths++ != huge_length)
      return is_flexible ? number(1, value + 1) : number(size, value);
    return is_flexible ? number(5, 0xffffffff0f) : number(size, size == 2 ? INT16_MAX : INT32_MAX);
  }

  body_writer& text(const std::string& value, unsigned size = 2) {
    count(static_cast<int>(value.size()), size).bytes += value;
    return *this;
  }

  body_writer& null_text() { return count(-1, 2); }
  body_writer& id(int since) { return number(8, 0x0102030405060708, since).number(8, 0x090a0b0c0d0e0f10, since); }

  body_writer& end() {
    if (is_flexible && has_tags) // Tag 99 is empty, and tag 300 has 130 bytes.
      number(7, 0x026300ac028201).bytes += std::string(130, '\xff');
    else if (is_flexible)
      number(1, 0);
    return *this;
  }
};

void write_fetch(body_writer& out) {
  out.number(4, 250).number(2, 0).number(4, 0).count(1);
  if (out.version < 13)
    out.text("orders");
  out.id(13).count(2);
  out.number(4, 3).number(2, 0).number(8, 900).number(8, 800).number(8, 5).count(2);
  out.number(8, 71).number(8, 40).end().number(8, 72).number(8, 30).end();
  out.number(4, 2, 11).text("batches", 4).end();
  out.number(4, 4).number(2, 6).number(8, -1).number(8, -1).number(8, -1).count(-1).number(4, -1, 11).count(-1).end();
  out.end().end();
}

expected<void> check_fetch(std::int16_t version, std::string_view body, std::size_t max) {
  return parse_fetch(version, body, max).map([&](const fetch_response& found) {
    BOOST_TEST_REQUIRE(found.partitions.size() == 2U);
    const auto& full = found.partitions[0];
    const auto& failed = found.partitions[1];
    BOOST_TEST((found.throttle_ms == 250 && found.code == kafka_error::none));
    BOOST_TEST((version < 13 ? failed.topic == "orders" : failed.id == orders_id));
    BOOST_TEST((full.index == 3 && full.high_watermark.value == 900 && full.last_stable.value == 800));
    BOOST_TEST((full.aborted.size() == 2 && full.aborted[1].producer == 72 && full.aborted[1].first.value == 30));
    BOOST_TEST((full.preferred_replica == (version < 11 ? no_broker : 2) && full.batches == "batches"));
    BOOST_TEST((failed.index == 4 && failed.code == kafka_error::not_leader_or_follower));
    BOOST_TEST((failed.aborted.empty() && failed.batches.empty() && failed.high_watermark == no_offset));
  });
}

void write_metadata(body_writer& out) {
  out.number(4, 250).count(3).number(4, 1).text("one").number(4, 9092).null_text().end();
  out.number(4, 2).text("two").number(4, 65'535).text("rack").end();
  out.number(4, 3).text("no port").number(4, 65'536).null_text().end();
  out.text("cluster").number(4, 1).count(2).number(2, 0).text("orders").id(10).number(1, 0).count(1);
  out.number(2, 0).number(4, 5).number(4, 2).number(4, 17);
  out.count(2).number(4, 1).number(4, 2).count(1).number(4, 2).count(0).end().number(4, INT32_MIN, 8).end();
  out.number(2, 29).text("secret").id(10).number(1, 0).count(0).number(4, INT32_MIN, 8).end();
  out.number(4, INT32_MIN, 8, 10).number(2, 129, 13).end();
}

expected<void> check_metadata(std::int16_t version, std::string_view body, std::size_t max) {
  return parse_metadata(version, body, max).map([&](const metadata_response& found) {
    BOOST_TEST_REQUIRE((found.topics.size() == 2 && found.topics[0].partitions.size() == 1));
    const auto& orders = found.topics[0];
    BOOST_TEST((found.throttle_ms == 250 && found.cluster_id == "cluster" && found.brokers.size() == 2));
    BOOST_TEST((found.brokers.at(2).host == "two" && found.brokers.at(2).port == 65'535));
    BOOST_TEST((orders.name == "orders" && orders.id == (version < 10 ? topic_id{} : orders_id)));
    BOOST_TEST((orders.partitions[0].index == 5 && orders.partitions[0].leader == 2));
    BOOST_TEST(orders.partitions[0].leader_epoch == (version < 9 ? no_epoch : 17));
    BOOST_TEST((found.topics[1].code == kafka_error::topic_authorization_failed));
    BOOST_TEST((found.code == (version < 13 ? kafka_error::none : kafka_error::rebootstrap_required)));
  });
}

void write_epoch_ends(body_writer& out) {
  out.number(4, 0).count(2);
  out.text("orders").count(1).number(2, 0).number(4, 3).number(4, 8).number(8, 700).end().end();
  out.text("prices").count(1).number(2, 74).number(4, 0).number(4, -1).number(8, -1).end().end().end();
}

expected<void> check_epoch_ends(std::int16_t version, std::string_view body, std::size_t max) {
  return parse_epoch_ends(version, body, max).map([](const std::vector<epoch_end>& found) {
    BOOST_TEST_REQUIRE(found.size() == 2U);
    BOOST_TEST((found[0].topic == "orders" && found[0].partition == 3 && found[0].epoch == 8));
    BOOST_TEST(found[0].end.value == 700);
    BOOST_TEST((found[1].topic == "prices" && found[1].code == kafka_error::fenced_leader_epoch));
  });
}

/// One version of one response. Each has two of the things whose number its parser limits.
struct response_kind {
  std::string name;
  std::int16_t version;
  bool is_flexible;
  void (*write)(body_writer&);
  expected<void> (*check)(std::int16_t, std::string_view, std::size_t);

  [[nodiscard]] body_writer written(bool has_tags = false, int huge_length = -1) const {
    body_writer out{version, is_flexible, has_tags, huge_length};
    write(out);
    return out;
  }

  [[nodiscard]] judgement refuses(std::string_view body, const std::string& cause = {}, std::size_t max = 2) const {
    const std::vector<char> exact{body.begin(), body.end()};
    return fails_with(check(version, {exact.data(), exact.size()}, max), errc::unreadable_data,
                      "the response to " + name + " is damaged: " + cause);
  }
};

std::vector<response_kind> all_responses() {
  std::vector<response_kind> all;
  for (std::int16_t version = 10; version <= 16; ++version)
    all.push_back({"Fetch", version, version >= 12, write_fetch, check_fetch});
  for (std::int16_t version = 7; version <= 13; ++version)
    all.push_back({"Metadata", version, version >= 9, write_metadata, check_metadata});
  for (std::int16_t version = 3; version <= 4; ++version)
    all.push_back({"OffsetForLeaderEpoch", version, version >= 4, write_epoch_ends, check_epoch_ends});
  return all;
}

} // namespace

BOOST_AUTO_TEST_CASE(each_version_is_read_with_and_without_unknown_tags) {
  for (const auto& kind : all_responses()) {
    BOOST_TEST_INFO_SCOPE(kind.name << ' ' << kind.version);
    for (const bool has_tags : {false, true})
      BOOST_TEST(succeeds(kind.check(kind.version, kind.written(has_tags).bytes, 2)));
  }
}

BOOST_AUTO_TEST_CASE(a_body_that_is_cut_at_any_byte_or_goes_on_is_refused) {
  for (const auto& kind : all_responses()) {
    BOOST_TEST_INFO_SCOPE(kind.name << ' ' << kind.version);
    const auto body = kind.written(true).bytes;
    for (std::size_t size = 0; size < body.size(); ++size)
      BOOST_TEST(kind.refuses(body.substr(0, size)));
    BOOST_TEST(kind.refuses(body + '\1', "bytes follow its end"));
  }
}

BOOST_AUTO_TEST_CASE(a_huge_count_or_length_is_refused_wherever_it_stands) {
  for (const auto& kind : all_responses()) {
    for (int length = 0; length < kind.written().lengths; ++length) {
      BOOST_TEST_INFO(kind.name << ' ' << kind.version << ", length " << length);
      BOOST_TEST(kind.refuses(kind.written(false, length).bytes, "", SIZE_MAX));
    }
  }
}

BOOST_AUTO_TEST_CASE(tags_with_a_huge_count_or_size_or_an_endless_varint_are_refused) {
  for (const auto& kind : all_responses()) {
    auto body = kind.written().bytes;
    body.pop_back();
    for (const auto* tags : {"\xff\xff\xff\xff\x0f", "\1\1\xff\xff\xff\xff\x0f", "\x80\x80\x80\x80\x10"})
      BOOST_TEST(kind.refuses(body + tags));
    BOOST_TEST(kind.refuses(body + std::string(20, '\x80') + '\0'));
  }
}

BOOST_AUTO_TEST_CASE(more_partitions_or_topics_than_were_asked_for_are_refused) {
  for (const auto& kind : all_responses())
    BOOST_TEST(kind.refuses(kind.written().bytes, "an array has more elements than were asked for", 1));
}

BOOST_AUTO_TEST_CASE(a_length_below_that_of_null_is_refused) {
  body_writer out;
  out.number(4, 0).number(2, 0).number(4, 0).count(-2);
  BOOST_TEST(fails_with(parse_fetch(11, out.bytes, 1), errc::unreadable_data, "a length is negative"));
}

BOOST_AUTO_TEST_CASE(a_throttled_fetch_has_no_topics) {
  body_writer out{16, true};
  out.number(4, 900).number(2, 0).number(4, 0).count(0).end();
  const auto found = must(parse_fetch(16, out.bytes, 1));
  BOOST_TEST((found.throttle_ms == 900 && found.partitions.empty()));
}

BOOST_AUTO_TEST_SUITE_END()
