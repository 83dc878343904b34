// SPDX-License-Identifier: Apache-2.0
#include "conformance_fixture.hpp"

#include <algorithm>

using namespace weir;
using namespace weir::test;

BOOST_FIXTURE_TEST_SUITE(compaction, conformance_fixture)

BOOST_AUTO_TEST_CASE(a_compacted_log_is_read_alike_from_every_offset) {
  // The cleaner leaves the last segment alone, and only the last record is late enough to begin one. The markers of
  // transactions count too, so the records' times are near the present.
  const auto now = std::chrono::system_clock::now().time_since_epoch();
  auto log = make_log("compacted",
                      {{"cleanup.policy", "compact"}, {"min.cleanable.dirty.ratio", "0"}, {"segment.ms", "1200000"}});
  const auto with_keys = [this, now](const std::vector<std::string>& keys) {
    auto records = make_records(keys.size()); // The third is a tombstone.
    for (std::size_t index = 0; index < keys.size(); ++index) {
      records[index].key = keys[index];
      records[index].timestamp += now / 1ms - base_timestamp;
    }
    return records;
  };
  // Each of these batches loses its first record, one in the middle, and its last two.
  for (const std::string codec : codec_names)
    write(log, open_producer(codec), with_keys({"a", codec + "1", codec + "2", "b", codec + "3", "c", "d"}));
  // Kafka keeps the last batch of a producer even when it has no records left.
  write(log, open_producer("gzip"), with_keys({"a", "b"}));
  const auto producer = open_producer("lz4", true);
  for (const bool commit : {true, false}) {
    write(log, producer, with_keys({"a", commit ? "committed" : "aborted", "c"}));
    end_transaction(log, producer, commit);
  }
  const auto last = open_producer("none");
  write(log, last, with_keys({"a", "b", "c", "d"}));
  write(log, last, {{.value = "", .key = "late", .timestamp = (now + 40min) / 1ms}});

  log.compact();
  const auto count_stored = [&log] {
    std::int64_t count = 0;
    for (const auto& next : batches_of(log.topic))
      count += next.is_control ? 0 : next.count;
    return count;
  };
  AWAIT(count_stored() == std::ssize(log.records));
  BOOST_TEST(std::ranges::count(batches_of(log.topic), 0, &stored_batch::count) > 0);
  for (std::size_t codec = 0; codec < codec_names.size(); ++codec)
    BOOST_TEST(has_batch_in(log, codec));
  compare_from({log}, range(0, log.end + 2));
}

BOOST_AUTO_TEST_SUITE_END()
