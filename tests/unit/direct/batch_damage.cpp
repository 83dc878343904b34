// SPDX-License-Identifier: Apache-2.0
#include "batch_reading.hpp"

BOOST_AUTO_TEST_SUITE(batch_damage)

using namespace weir;
using namespace weir::test;
using detail::kafka::fetch_outcome;

namespace {

/// Reads `second` between two sound batches, which have the offsets 0 to 2 and 6 to 8.
batch_reading read_between(const std::string& second) {
  static const auto& first = *new std::string{numbered_batch(0, 3).bytes()};
  static const auto& third = *new std::string{numbered_batch(6, 3).bytes()};
  return batch_reading{first + second + third};
}

judgement is_refused(const std::string& second, std::string_view part) {
  return read_between(second).stops_after(range(0, 3), 3, fetch_outcome::unreadable, part);
}

std::string varints(const offsets& numbers) {
  std::string bytes;
  for (const auto number : numbers)
    bytes += zigzag_varint(number);
  return bytes;
}

/// A batch with a sound record, and then one that has `fields` after its attributes.
std::string with_fields(const std::string& fields) {
  auto batch = numbered_batch(3, 2);
  batch.payload = encode_records({batch.records[0]}) + zigzag_varint(std::ssize(fields) + 1) + '\0' + fields;
  return batch.bytes();
}

} // namespace

BOOST_AUTO_TEST_CASE(an_answer_that_is_cut_at_any_byte_gives_its_whole_batches_in_silence) {
  for (const auto form : all_packings) {
    const auto first = numbered_batch(0, 3, form).bytes();
    const auto bytes = first + numbered_batch(3, 3, form).bytes();
    for (std::size_t size = 0; size < bytes.size(); ++size) {
      BOOST_TEST_INFO(form << " cut to " << size);
      const auto next = size < first.size() ? 0 : 3;
      BOOST_TEST(batch_reading(bytes.substr(0, size)).gives(range(0, next), next));
    }
  }
}

BOOST_AUTO_TEST_CASE(damage_to_any_byte_of_the_second_of_three_batches_leaves_the_position_before_it) {
  for (const auto form : all_packings) {
    const auto sound = numbered_batch(3, 3, form).bytes();
    for (std::size_t at = 0; at < sound.size(); ++at) {
      for (const int bits : {0x01, 0x02, 0x80}) {
        BOOST_TEST_INFO(form << " with bits " << bits << " of byte " << at << " flipped");
        auto bytes = sound;
        bytes[at] = static_cast<char>(bytes[at] ^ bits);
        const auto read = read_between(bytes);
        const bool is_epoch = at >= 12 && at < 16; // Nothing protects it, and no record depends on it.
        const bool is_length = at >= 8 && at < 12; // A greater one looks like a partial tail.
        const bool is_named = read.stop && read.stop->outcome != fetch_outcome::unsupported;
        BOOST_TEST((is_epoch ? read.gives(range(0, 9), 9)
                             : judge(read.has(range(0, 3), 3) && (is_named || is_length), read.describe())));
      }
    }
  }
}

BOOST_AUTO_TEST_CASE(a_payload_that_is_cut_inside_a_whole_batch_is_damage_and_no_partial_tail) {
  for (const auto form : all_packings) {
    auto batch = numbered_batch(3, 3, form);
    const auto payload = compress(form, encode_records(batch.records));
    for (std::size_t size = 0; size < payload.size(); ++size) {
      BOOST_TEST_INFO(form << " cut to " << size);
      batch.payload = payload.substr(0, size);
      BOOST_TEST(is_refused(batch.bytes(), "record batch"));
    }
  }
}

BOOST_AUTO_TEST_CASE(damage_under_a_right_checksum_gives_the_whole_batch_or_none_of_it) {
  for (const auto form : all_packings) {
    const auto sound = numbered_batch(3, 3, form).bytes();
    for (std::size_t at = 57; at < sound.size(); ++at) {
      BOOST_TEST_INFO(form << " with byte " << at << " inverted");
      auto bytes = sound;
      bytes[at] = static_cast<char>(~bytes[at]);
      const auto read = read_between(with_checksum(bytes));
      BOOST_TEST((read.stop ? read.stops_after(range(0, 3), 3, fetch_outcome::unreadable, "record")
                            : read.gives(range(0, 9), 9)));
    }
  }
}

BOOST_AUTO_TEST_CASE(a_header_that_cannot_be_right_is_named) {
  const auto changed = [](std::size_t at, std::string_view field) {
    return with_checksum(numbered_batch(3, 3).bytes().replace(at, field.size(), field));
  };
  BOOST_TEST(is_refused(changed(11, "\x30"), "a length of 48"));
  BOOST_TEST(is_refused(changed(8, "\xff\xff\xff\xff"), "a length of -1"));
  BOOST_TEST(is_refused(changed(16, "\3"), "unknown format 3"));
  BOOST_TEST(is_refused(changed(16, "\1"), "claims the old format 1"));
  BOOST_TEST(is_refused(changed(0, "\x80"), "negative or too large"));
  BOOST_TEST(is_refused(changed(0, "\x7f\xff\xff\xff\xff\xff\xff\xfe"), "negative or too large"));
  BOOST_TEST(is_refused(changed(23, "\xff"), "negative or too large"));
  for (const char codec : {'\5', '\6', '\7'})
    BOOST_TEST(is_refused(changed(22, {&codec, 1}), "unknown codec " + std::to_string(codec)));
}

BOOST_AUTO_TEST_CASE(the_count_of_records_must_use_the_bytes_exactly) {
  auto batch = numbered_batch(3, 3);
  for (const auto& [count, part] :
       {std::pair{-1, "negative"}, {0, "more records"}, {2, "more records"}, {4, "fewer"}, {INT32_MAX, "fewer"}}) {
    batch.count = count;
    BOOST_TEST(is_refused(batch.bytes(), part));
  }
}

BOOST_AUTO_TEST_CASE(each_field_of_a_record_is_checked) {
  // The fields are the time, the offset, the key's size, the value's size, the number of headers, and their sizes.
  BOOST_TEST(read_between(with_fields(varints({0, 1, -1, -1, 1, 0, -1}))).gives(range(0, 5) + range(6, 9), 9));
  const std::vector<std::pair<offsets, const char*>> faults{{{0, 1, 3, -1, 0}, "beyond its record"},
                                                            {{0, 1, -2, -1, 0}, "beyond its record"},
                                                            {{0, 1, -1, INT32_MAX, 0}, "beyond its record"},
                                                            {{0, 1, -1, -1}, "beyond its record"},
                                                            {{0, 0, -1, -1, 0}, "out of order"},
                                                            {{0, 2, -1, -1, 0}, "out of order"},
                                                            {{INT64_MAX, 1, -1, -1, 0}, "timestamp"},
                                                            {{0, 1, -1, -1, 0, 0}, "headers"},
                                                            {{0, 1, -1, -1, -1}, "headers"},
                                                            {{0, 1, -1, -1, 1, -1, -1}, "headers"},
                                                            {{0, 1, -1, -1, 1, 0, 1}, "headers"},
                                                            {{0, 1, -1, -1, 2, 0, -1}, "headers"},
                                                            {{0, 1, -1, -1, INT32_MAX}, "100,000 headers"}};
  for (const auto& [fields, part] : faults)
    BOOST_TEST(is_refused(with_fields(varints(fields)), part));
}

BOOST_AUTO_TEST_CASE(a_varint_has_at_most_five_bytes_or_ten_for_a_time) {
  const auto zero_in = [](std::size_t size) { return std::string(size - 1, '\x80') + '\0'; };
  const auto middle = varints({1, -1, -1});
  BOOST_TEST(read_between(with_fields(zero_in(10) + middle + zero_in(5))).gives(range(0, 5) + range(6, 9), 9));
  BOOST_TEST(is_refused(with_fields(zero_in(11) + middle + zero_in(1)), "damaged"));
  BOOST_TEST(is_refused(with_fields(zero_in(1) + middle + zero_in(6)), "damaged"));
}

BOOST_AUTO_TEST_CASE(a_batch_after_a_gap_is_withheld_with_its_epoch_if_the_next_one_goes_back) {
  auto raised = numbered_batch(67, 3);
  raised.leader_epoch = 1;
  const auto read = read_between(raised.bytes());
  BOOST_TEST(read.stops_after(range(0, 3), 3, fetch_outcome::out_of_order));
  BOOST_TEST(read.epochs.size() == 1U);
}

BOOST_AUTO_TEST_CASE(a_lowered_first_batch_is_noticed_where_a_batch_is_known_to_end_at_the_position) {
  const auto read = [](std::int64_t base) {
    return batch_reading{join_batches({numbered_batch(base, 3), numbered_batch(103, 1)}),
                         {.from = 100, .follows_batch = true}};
  };
  BOOST_TEST(read(100).gives(range(100, 104), 104));
  BOOST_TEST(read(99).stops_after({}, 100, fetch_outcome::out_of_order));
  BOOST_TEST(read(36).stops_after({}, 100, fetch_outcome::out_of_order));
  BOOST_TEST(batch_reading(numbered_batch(103, 1).bytes(), {.from = 100, .follows_batch = true}).gives({103}, 104));
}

BOOST_AUTO_TEST_SUITE_END()
