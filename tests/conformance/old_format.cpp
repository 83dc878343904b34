// SPDX-License-Identifier: Apache-2.0
// Message format 1. Kafka writes it only up to 2.8, but later releases still serve it from a log that has it. So the
// first case runs on 2.8 and saves its segment in the file WEIR_OLD_SEGMENT, and the second puts that into a log of any
// release. `run`, beside this file, selects them.
#include "conformance_fixture.hpp"
#include "support/process.hpp"

#include <algorithm>
#include <fstream>

using namespace weir;
using namespace weir::test;

namespace {

struct old_format_fixture : conformance_fixture {
  static constexpr std::int64_t batch_size = 20;
  static constexpr std::int64_t old_codecs = 4; // Format 1 has no zstd.

  static std::string saved_segment() {
    const auto* path = std::getenv("WEIR_OLD_SEGMENT"); // NOLINT(concurrency-mt-unsafe): no test changes it.
    BOOST_REQUIRE_MESSAGE(path, "WEIR_OLD_SEGMENT must name a file");
    return path;
  }

  /// The next records of a log. They are the same in every run, and have no headers, which format 1 lacks.
  static std::vector<input> next_batch(const written_log& log) {
    std::vector<input> records;
    for (const auto at : range(log.end, log.end + batch_size))
      records.push_back({.value = "the value at offset " + std::to_string(at),
                         .key = at % 2 == 0 ? std::optional{std::to_string(at)} : std::nullopt,
                         .timestamp = base_timestamp + at});
    return records;
  }

  /// The fixture's writers are idempotent, which format 1 does not allow.
  static void add_batch(written_log& log, const std::string& codec) {
    broker{{{"compression.type", codec}}}.produce(log.topic, next_batch(log));
    log.append(next_batch(log));
  }

  static void control_broker(const std::string& action) {
    const auto result = run({script("kafka"), action, "1", "--dir", kafka_dir()});
    BOOST_REQUIRE_MESSAGE(result.status == 0, result.errors);
  }

  void check_fetchers(const written_log& log, std::int64_t from, std::int64_t first_old) const {
    fetcher_pair pair{options_for({log}), isolation::read_committed};
    pair.start(log.source(), from);
    AWAIT(pair.poll_until_over(log));
    auto written = log.readable_from(from, pair.level);
    BOOST_TEST(difference_in_records(pair.librdkafka.of(log.source()), written) == "");
    const auto& got = pair.direct.of(log.source());
    BOOST_CHECK(got.last_outcome == fetch_outcome::unsupported);
    BOOST_TEST(got.position == std::max(from, first_old));
    BOOST_TEST(contains(got.problem, reason));
    written.resize(static_cast<std::size_t>(std::max(from, first_old) - from));
    BOOST_TEST(difference_in_records(got, written) == "");
  }

  void check_command(const written_log& log, std::int64_t first_old) const {
    std::vector<std::string> values;
    values.reserve(log.records.size());
    for (const auto& next : log.records)
      values.push_back(next.content.value.value_or(""));
    std::vector<std::string> words{"weir",     "consume", "-b", kafka.address(),    "-t",       log.topic,
                                   "--format", "value",   "-e", "--start-position", "beginning"};
    const auto automatic = run(words);
    BOOST_TEST(automatic.status == 0);
    CHECK_SAME(lines_of(automatic.output), values);
    BOOST_TEST(contains(automatic.errors, reason));
    BOOST_TEST(contains(automatic.errors, "librdkafka"));

    words.insert(words.end(), {"--fetcher", "direct"});
    const auto direct = run(words);
    BOOST_TEST(direct.status != 0);
    BOOST_TEST(contains(direct.errors, reason));
    const auto printed = lines_of(direct.output);
    BOOST_REQUIRE(std::ssize(printed) <= first_old);
    values.resize(printed.size());
    CHECK_SAME(printed, values);
  }

  std::string reason = "old format 1";
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(old_format, old_format_fixture, *boost::unit_test::disabled())

BOOST_AUTO_TEST_CASE(a_topic_in_format_1_is_left_to_librdkafka) {
  auto log = make_log("format-1", {{"message.format.version", "0.10.2"}});
  add_batch(log, "none"); // The other case has this batch in format 2.
  for (std::size_t codec = 0; codec < old_codecs; ++codec)
    add_batch(log, codec_names.at(codec));
  const auto stored = batches_of(log.topic);
  BOOST_REQUIRE(std::ranges::count(stored, 1, &stored_batch::format) == std::ssize(stored));
  for (std::size_t codec = 0; codec < old_codecs; ++codec)
    BOOST_TEST(std::ranges::count(stored, codec, &stored_batch::codec) > 0);
  std::ofstream{saved_segment(), std::ios::binary} << read_file(segments_of(log.topic).at(0));
  for (const auto from : {0, 10, 50, 70, 90})
    check_fetchers(log, from, 0);
  check_command(log, 0);
}

BOOST_AUTO_TEST_CASE(format_1_in_the_middle_of_a_log_is_left_to_librdkafka_from_there_on) {
  auto log = make_log("mixed-formats");
  add_batch(log, "zstd");
  control_broker("kill");
  for (std::ofstream segment{segments_of(log.topic).at(0), std::ios::binary | std::ios::app};
       const auto& next : batches_in(saved_segment()))
    if (next.offset >= batch_size)
      segment << next.bytes;
  control_broker("start");
  for (int batch = 0; batch < old_codecs; ++batch)
    log.append(next_batch(log));
  await_ends(log);
  const auto after_old = log.end;
  add_batch(log, "lz4");
  for (const auto from : {0, 10, 20, 50, 99})
    check_fetchers(log, from, batch_size);
  compare_from({log}, {after_old, after_old + 5});
  check_command(log, batch_size);
}

BOOST_AUTO_TEST_SUITE_END()
