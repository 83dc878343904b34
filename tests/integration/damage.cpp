// SPDX-License-Identifier: Apache-2.0
// Segments whose bytes have changed on the broker's disk.
#include "support/fixture.hpp"
#include "support/process.hpp"

#include <fstream>

using namespace weir;
using namespace weir::test;

namespace {

/// Three record batches of five records each, of which the tests damage the second.
struct damage_fixture : fixture {
  // Places in a record batch.
  static constexpr std::size_t length_end = 12;
  static constexpr std::size_t first_offset_delta = 61 + 3;

  damage_fixture() {
    make_topic(1, 5);
    segment = kafka_dir() + "/broker-1/data/" + topic + "-0/00000000000000000000.log";
    second_batch = read_file(segment).size();
    kafka.fill(topic, 1, 5, "to be damaged");
    kafka.fill(topic, 1, 5);
    options.broker_timeout = 5s;
    options.max_restarts = 1;
  }

  void flip(std::size_t at, unsigned bits) const {
    const auto before = static_cast<unsigned char>(read_file(segment).at(at));
    std::fstream{segment}.seekp(static_cast<std::streamoff>(at)).put(static_cast<char>(before ^ bits));
  }

  void check_stop_before_damage() {
    const sink receiver{system};
    BOOST_TEST(fails_with(spawn(receiver).wait(), errc::unreadable_data, "at offset 5"));
    CHECK_SAME(receiver.seen(), range(0, 5));
    CHECK_SAME(committed(), offsets{5});
  }

  std::string segment;
  std::size_t second_batch = 0;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(damage, damage_fixture)

BOOST_AUTO_TEST_CASE(a_changed_value_fails_its_checksum_and_an_offset_past_the_batch_is_the_way_on) {
  flip(read_file(segment).find("damaged"), 0x20);
  check_stop_before_damage();
  kafka.commit(options.group_id, {topic, 0}, 10);
  CHECK_SAME(read_to_end()[0], range(10, 15));
}

BOOST_AUTO_TEST_CASE(a_changed_offset_delta_fails_its_checksum) {
  flip(second_batch + first_offset_delta, 0x40);
  check_stop_before_damage();
}

BOOST_AUTO_TEST_CASE(a_base_offset_past_the_end_of_the_log_is_not_accepted) {
  flip(second_batch + 4, 1);
  check_stop_before_damage();
}

BOOST_AUTO_TEST_CASE(a_base_offset_that_is_raised_within_the_log_is_not_accepted) {
  flip(second_batch + 7, 2);
  check_stop_before_damage();
}

BOOST_AUTO_TEST_CASE(a_changed_length_is_no_silent_stall) {
  flip(second_batch + length_end - 3, 1);
  check_stop_before_damage();
}

BOOST_AUTO_TEST_SUITE_END()
