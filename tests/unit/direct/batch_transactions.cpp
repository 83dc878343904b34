// SPDX-License-Identifier: Apache-2.0
#include "batch_reading.hpp"

BOOST_AUTO_TEST_SUITE(batch_transactions)

using namespace weir;
using namespace weir::test;
using detail::kafka::fetch_outcome;

namespace {

/// Checks the log with each codec, in its markers too.
void check_log(std::vector<record_batch> log, const batch_reading::options& options, const offsets& wanted,
               std::int64_t next) {
  for (const auto form : all_packings) {
    for (auto& batch : log)
      batch.form = form;
    BOOST_TEST_INFO(form);
    BOOST_TEST(batch_reading(join_batches(log), options).gives(wanted, next));
  }
}

} // namespace

BOOST_AUTO_TEST_CASE(only_the_aborted_one_of_two_interleaved_transactions_is_left_out) {
  const std::vector log{transactional_batch(0, 2, 7), transactional_batch(2, 2, 8), numbered_batch(4, 1),
                        transactional_batch(5, 1, 7), abort_marker(6, 7),           commit_marker(7, 8)};
  check_log(log, {.aborted = {{7, {0}}}}, {2, 3, 4}, 8);
}

BOOST_AUTO_TEST_CASE(without_an_aborted_list_all_records_but_the_markers_are_delivered) {
  check_log({transactional_batch(0, 2, 7), abort_marker(2, 7), transactional_batch(3, 1, 7), commit_marker(4, 7)}, {},
            {0, 1, 3}, 5);
}

BOOST_AUTO_TEST_CASE(one_producer_can_commit_and_abort_in_turn_whatever_the_order_of_the_list) {
  std::vector<record_batch> log;
  for (std::int64_t at = 0; at < 12; at += 4)
    log.insert(log.end(), {transactional_batch(at, 1, 7), commit_marker(at + 1, 7), transactional_batch(at + 2, 1, 7),
                           abort_marker(at + 3, 7)});
  offsets firsts{2, 6, 10};
  do {
    check_log(log, {.aborted = {{7, {firsts[0]}}, {7, {firsts[1]}}, {7, {firsts[2]}}}}, {0, 4, 8}, 12);
  } while (std::ranges::next_permutation(firsts).found);
}

BOOST_AUTO_TEST_CASE(an_abort_without_records_hides_no_later_commit) {
  const std::vector log{abort_marker(0, 7), transactional_batch(1, 2, 7), commit_marker(3, 7),
                        transactional_batch(4, 1, 7), abort_marker(5, 7)};
  check_log(log, {.aborted = {{7, {4}}}}, {1, 2}, 6);
  check_log(log, {.aborted = {{7, {0}}, {7, {4}}}}, {1, 2}, 6);
}

BOOST_AUTO_TEST_CASE(null_keys_in_an_aborted_transaction_are_not_taken_for_markers) {
  auto keyless = transactional_batch(0, 2, 7);
  keyless.records = {{}, {std::string(4, '\0')}}; // The second has the key of an abort marker.
  check_log({keyless, transactional_batch(2, 1, 7), abort_marker(3, 7), numbered_batch(4, 1)}, {.aborted = {{7, {0}}}},
            {4}, 5);
}

BOOST_AUTO_TEST_CASE(the_position_moves_through_an_aborted_transaction_that_is_longer_than_a_fetch) {
  check_log({transactional_batch(0, 5, 7), transactional_batch(5, 5, 7)}, {.aborted = {{7, {0}}}}, {}, 10);
  check_log({transactional_batch(10, 5, 7)}, {.from = 10, .aborted = {{7, {0}}}}, {}, 15);
  check_log({transactional_batch(15, 5, 7), abort_marker(20, 7)}, {.from = 17, .aborted = {{7, {0}}}}, {}, 21);
}

BOOST_AUTO_TEST_CASE(a_marker_below_the_position_still_ends_its_transaction) {
  check_log({transactional_batch(0, 2, 7), abort_marker(2, 7), transactional_batch(3, 3, 7), commit_marker(6, 7)},
            {.from = 4, .aborted = {{7, {0}}}}, {4, 5}, 7);
}

BOOST_AUTO_TEST_CASE(a_marker_that_compaction_has_emptied_is_passed_and_ends_nothing) {
  auto emptied = abort_marker(1, 7);
  emptied.records.clear();
  const std::vector log{transactional_batch(0, 1, 7), emptied, transactional_batch(2, 1, 7), numbered_batch(3, 1)};
  check_log(log, {}, {0, 2, 3}, 4);
  check_log(log, {.aborted = {{7, {0}}}}, {3}, 4);
}

BOOST_AUTO_TEST_CASE(a_control_record_of_another_type_is_ignored_and_a_later_version_of_an_abort_counts) {
  auto other = abort_marker(1, 7);
  other.records[0].key = std::string{"\0\0\0\5", 4};
  auto later = abort_marker(3, 7);
  later.records[0].key = std::string{"\0\1\0\0more", 8};
  check_log({transactional_batch(0, 1, 7), other, transactional_batch(2, 1, 7), later, transactional_batch(4, 1, 7)},
            {.aborted = {{7, {0}}}}, {4}, 5);
}

BOOST_AUTO_TEST_CASE(a_batch_outside_any_transaction_is_delivered_though_its_producer_has_aborted) {
  auto idempotent = numbered_batch(1, 1);
  idempotent.producer = 7;
  check_log({transactional_batch(0, 1, 7), idempotent, abort_marker(2, 7)}, {.aborted = {{7, {0}}}}, {1}, 3);
}

BOOST_AUTO_TEST_CASE(an_aborted_batch_is_not_unpacked_but_its_checksum_is_checked) {
  auto large = transactional_batch(0, 100, 7, packing::zstd).bytes();
  const batch_reading::options options{.aborted = {{7, {0}}}, .max_unpacked = 10};
  BOOST_TEST(batch_reading(large, options).gives({}, 100));
  large.back() ^= 1;
  BOOST_TEST(batch_reading(large, options).stops_after({}, 0, fetch_outcome::unreadable, "CRC32C"));
}

BOOST_AUTO_TEST_CASE(a_marker_without_a_type_is_damage) {
  for (const auto& key : {std::optional<std::string>{}, std::optional{std::string(3, '\0')}}) {
    auto marker = abort_marker(1, 7);
    marker.records[0].key = key;
    BOOST_TEST(batch_reading(join_batches({transactional_batch(0, 1, 7), marker}), {.aborted = {{7, {0}}}})
                   .stops_after({}, 1, fetch_outcome::unreadable, "key of a control record"));
  }
}

BOOST_AUTO_TEST_SUITE_END()
