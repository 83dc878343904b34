// SPDX-License-Identifier: Apache-2.0
#include "conformance_fixture.hpp"

using namespace weir;
using namespace weir::test;

BOOST_FIXTURE_TEST_SUITE(transactions, conformance_fixture)

BOOST_AUTO_TEST_CASE(interleaved_transactions_of_each_codec_are_read_alike_from_every_offset) {
  auto log = make_log("interleaved");
  const auto plain = open_producer("none");
  std::vector<std::string> producers;
  producers.reserve(codec_names.size());
  for (const auto* codec : codec_names)
    producers.push_back(open_producer(codec, true));
  // Each producer aborts and commits in turn, while its neighbours do the opposite. The log ends with an abort.
  for (std::size_t round = 0; round < 3; ++round) {
    for (const auto& producer : producers)
      write(log, producer, make_records(3));
    write(log, plain, make_records(1));
    for (std::size_t index = 0; index < producers.size(); ++index) {
      if (index == round) // A second batch, after the markers of others.
        write(log, producers[index], {{.value = "null key", .timestamp = base_timestamp}});
      end_transaction(log, producers[index], (index + round) % 2 == 1);
    }
  }
  for (std::size_t codec = 0; codec < codec_names.size(); ++codec)
    BOOST_TEST(has_batch_in(log, codec));
  compare_from({log}, range(0, log.end + 2));
}

BOOST_AUTO_TEST_CASE(an_open_transaction_holds_back_all_after_it_until_it_ends) {
  auto log = make_log("open");
  const auto slow = open_producer("zstd", true);
  const auto quick = open_producer("none", true);
  for (const bool commit : {true, false}) {
    const auto first = log.end;
    write(log, quick, make_records(2));
    write(log, slow, make_records(3));
    end_transaction(log, quick, true);
    write(log, quick, make_records(2));
    end_transaction(log, quick, true);
    compare_from({log}, range(first, log.end + 2));

    fetcher_pair before{options_for({log}), isolation::read_committed};
    fetcher_pair inside{options_for({log}), isolation::read_committed};
    inside.start(log.source(), first + 3);
    before.start(log.source(), first);
    AWAIT(before.poll_until_over(log));
    BOOST_TEST(before.compare(log) == 2U);
    BOOST_TEST(holds_for(200ms, [&] {
      std::ignore = inside.poll_until_over(log);
      return inside.direct.of(log.source()).records.empty() && inside.librdkafka.of(log.source()).records.empty();
    }));
    end_transaction(log, slow, commit);
    for (auto* pair : {&before, &inside}) {
      eventually([&] {
        return pair->poll_until_over(log) && pair->direct.of(log.source()).position == log.end &&
               pair->librdkafka.of(log.source()).position == log.end;
      });
      BOOST_TEST(pair->compare(log) >= 2U);
    }
  }
}

BOOST_AUTO_TEST_CASE(an_aborted_transaction_of_many_fetches_is_passed_over) {
  auto log = make_log("long-abort");
  const auto producer = open_producer("none", true);
  for (const bool commit : {false, true, false}) {
    for (int batch = 0; batch < (commit ? 1 : 10); ++batch)
      write(log, producer, make_records(10));
    end_transaction(log, producer, commit);
  }
  compare_from({log}, {0, 55, 100, 101, 111, 112, 150, 212, 213});
}

BOOST_AUTO_TEST_SUITE_END()
