// SPDX-License-Identifier: Apache-2.0
// Logs without transactions.
#include "conformance_fixture.hpp"

using namespace weir;
using namespace weir::test;

BOOST_FIXTURE_TEST_SUITE(records, conformance_fixture)

BOOST_AUTO_TEST_CASE(every_field_arrives_as_written_with_each_codec_from_any_place_in_a_batch) {
  std::vector<written_log> logs;
  for (std::size_t codec = 0; codec < codec_names.size(); ++codec) {
    auto& log = logs.emplace_back(make_log(codec_names.at(codec)));
    const auto producer = open_producer(codec_names.at(codec));
    auto first = make_records(400);      // It takes several blocks of snappy and lz4.
    first[1].timestamp = 1;              // The differences within the batch need more than 32 bits.
    first[2].value = make_bytes(10'000); // This length takes three bytes.
    write(log, producer, first);
    write(log, producer, make_records(1));
    write(log, producer, make_records(20));
    BOOST_TEST(has_batch_in(log, codec));
  }
  compare_from(logs, {0, 1, 250, 399, 400, 401, 410, 420, 421, 422, 1'000'000'000'000, 415});
}

BOOST_AUTO_TEST_CASE(large_records_and_thousands_of_headers_arrive_whole_with_each_codec) {
  auto large = make_records(4);
  large[0].value = make_bytes(1'200'000); // More than a fetch asks for, and more than a block holds.
  large[1].key = make_bytes(100'000);
  large[2].headers = {{"large", make_bytes(100'000)}, {std::string(1000, 'n'), ""}};
  for (int index = 0; index < 3000; ++index)
    large[3].headers.push_back({std::to_string(index % 1000), make_bytes(static_cast<std::size_t>(index % 5))});
  auto log = make_log("large");
  for (const auto* codec : codec_names)
    write(log, open_producer(codec), large);
  for (std::size_t codec = 0; codec < codec_names.size(); ++codec)
    BOOST_TEST(has_batch_in(log, codec));
  compare_from({log}, {0, 17});
}

BOOST_AUTO_TEST_CASE(the_time_of_the_append_replaces_that_of_the_writer_with_each_codec) {
  const auto now = [] { return std::chrono::system_clock::now().time_since_epoch() / 1ms; };
  auto log = make_log("append-time", {{"message.timestamp.type", "LogAppendTime"}});
  for (std::size_t codec = 0; codec < codec_names.size(); ++codec) {
    const auto producer = open_producer(codec_names.at(codec));
    const auto before = now();
    write(log, producer, make_records(10));
    for (auto& next : std::span{log.records}.last(10)) {
      next.content.timestamp = before;
      next.latest_timestamp = now();
    }
    BOOST_TEST(has_batch_in(log, codec));
  }
  compare_from({log}, {0, 5, 15, 25, 35, 45});
}

BOOST_AUTO_TEST_CASE(an_empty_log_has_only_its_end_and_deleted_offsets_are_out_of_range) {
  auto log = make_log("deleted");
  const auto producer = open_producer("lz4");
  write(log, producer, make_records(5));
  write(log, producer, make_records(5));
  log.beginning = 7; // The broker still sends this batch whole.
  kafka.delete_records(log.source(), log.beginning);
  compare_from({log, make_log("empty")}, range(0, 12));
}

BOOST_AUTO_TEST_SUITE_END()
