// SPDX-License-Identifier: Apache-2.0
#include "batch_reading.hpp"

#include <random>

BOOST_AUTO_TEST_SUITE(batch_records)

using namespace weir;
using namespace weir::test;
using namespace weir::detail::direct;
using detail::kafka::fetch_outcome;

namespace {

offsets times_in(const record_batch& batch) {
  offsets times;
  for (const auto& next : batch_reading{batch.bytes()}.records())
    times.push_back(next.timestamp ? next.timestamp->time_since_epoch().count() : -1);
  return times;
}

/// A log with gaps, empty batches, all codecs and the transactions of three producers, and what is to be read of it.
struct random_log {
  explicit random_log(unsigned seed) : random{seed} {
    for (auto left = 1 + below(12); left > 0; --left) {
      const auto producer = below(4) - 1;
      if (open.contains(producer) && below(2) == 0)
        end_transaction(producer);
      else
        add_batch(producer);
    }
    std::ranges::shuffle(aborted, random);
  }

  std::int32_t below(std::int64_t bound) { return static_cast<std::int32_t>(random() % static_cast<unsigned>(bound)); }

  std::optional<std::string> text(int max_size) {
    const std::string made(static_cast<std::size_t>(below(max_size)), static_cast<char>(below(256)));
    return below(5) == 0 ? std::nullopt : std::optional{made};
  }

  void end_transaction(std::int64_t producer) {
    bytes += (open.at(producer) ? abort_marker : commit_marker)(end++, producer).bytes();
    open.erase(producer);
  }

  void add_batch(std::int64_t producer) {
    record_batch batch{.base = end + below(3), .producer = producer, .is_transactional = producer >= 0};
    batch.form = all_packings.at(random() % all_packings.size());
    if (producer >= 0 && open.try_emplace(producer, below(2) == 0).second && open.at(producer))
      aborted.push_back({producer, {batch.base}});
    std::int32_t delta = -1;
    for (auto left = below(9); left > 0; --left) {
      delta += 1 + below(2);
      batch_record next{text(9), text(300), {}, delta, below(2000) - 1000};
      std::string headers;
      for (auto count = below(3); count > 0; --count) {
        const auto& [name, value] = next.headers.emplace_back(text(5).value_or(""), text(20));
        detail::pack_header(headers, name, value);
      }
      if (producer < 0 || !open.at(producer))
        wanted.append({{batch.base + delta}, batch.base_timestamp + next.time_delta, next.key, next.value, headers});
      batch.records.push_back(next);
    }
    batch.last_offset_delta = std::max(delta, 0) + below(2);
    end = batch.base + *batch.last_offset_delta + 1;
    bytes += batch.bytes();
  }

  std::mt19937 random;
  std::map<std::int64_t, bool> open; ///< Whether each open transaction will be aborted.
  std::string bytes;
  std::vector<aborted_transaction> aborted;
  detail::record_block wanted;
  std::int64_t end = 0;
};

} // namespace

BOOST_AUTO_TEST_CASE(null_and_empty_keys_values_and_headers_stay_apart_with_each_codec) {
  const std::string long_value(70'000, 'x');
  const std::vector<batch_record> written{{"key", long_value, {{"a", "1"}, {"a", std::nullopt}, {"", ""}}},
                                          {std::nullopt, ""},
                                          {"", std::nullopt},
                                          {std::string{"\0\xff", 2}, "last"}};
  for (const auto form : all_packings) {
    BOOST_TEST_INFO_SCOPE(form);
    const batch_reading read{record_batch{.base = 7, .records = written, .form = form}.bytes()};
    BOOST_TEST_REQUIRE(read.gives(range(7, 11), 11));
    for (auto next = written.begin(); const auto& found : read.records()) {
      BOOST_TEST((found.key == next->key && found.value == next->value));
      BOOST_TEST(std::ranges::equal(found.headers, next->headers, {},
                                    [](const header& one) { return std::pair{one.name, one.value}; }));
      ++next;
    }
  }
}

BOOST_AUTO_TEST_CASE(a_first_batch_that_begins_early_is_read_from_the_position) {
  for (const auto form : all_packings) {
    const auto bytes = join_batches({numbered_batch(0, 5, form), numbered_batch(5, 2, form)});
    for (std::int64_t from = 0; from <= 7; ++from)
      BOOST_TEST(batch_reading(bytes, {.from = from}).gives(range(from, 7), 7));
  }
}

BOOST_AUTO_TEST_CASE(batches_wholly_below_the_position_do_not_lower_it) {
  const auto bytes = join_batches({numbered_batch(0, 5), numbered_batch(5, 2)});
  BOOST_TEST(batch_reading(bytes, {.from = 20}).gives({}, 20));
  BOOST_TEST(scan_batches(bytes, {20}).next.value == 20);
}

BOOST_AUTO_TEST_CASE(the_position_passes_what_compaction_has_removed_from_a_batch) {
  for (const auto form : all_packings) {
    const record_batch compacted{
        .base = 10, .records = {{.offset_delta = 2}, {.offset_delta = 5}}, .form = form, .last_offset_delta = 9};
    BOOST_TEST(batch_reading(compacted.bytes()).gives({12, 15}, 20));
    BOOST_TEST(batch_reading(compacted.bytes(), {.from = 13}).gives({15}, 20));
    BOOST_TEST(batch_reading(compacted.bytes(), {.from = 17}).gives({}, 20));
  }
}

BOOST_AUTO_TEST_CASE(an_answer_of_only_empty_batches_moves_the_position_and_unpacks_nothing) {
  for (const auto form : all_packings) {
    auto bare = empty_batch(8, 4);
    bare.form = form;
    bare.payload = "";
    auto filled = empty_batch(20, 1);
    filled.form = form;
    filled.payload = form == packing::none ? "" : "no codec can unpack this";
    BOOST_TEST(batch_reading(join_batches({empty_batch(0, 5), bare, filled})).gives({}, 21));
  }
}

BOOST_AUTO_TEST_CASE(a_timestamp_is_the_base_plus_a_delta_unless_the_broker_has_set_the_append_time) {
  constexpr std::int64_t far = std::int64_t{1} << 50U;
  for (const auto form : all_packings) {
    record_batch batch{.records = {{}, {.time_delta = -400}, {.time_delta = far}}, .form = form};
    batch.base_timestamp = 1000;
    batch.max_timestamp = 5555;
    CHECK_SAME(times_in(batch), (offsets{1000, 600, far + 1000}));
    batch.has_delete_horizon = true;
    CHECK_SAME(times_in(batch), (offsets{1000, 600, far + 1000}));
    batch.has_append_time = true;
    CHECK_SAME(times_in(batch), offsets(3, 5555));
  }
  CHECK_SAME(times_in({.records = {batch_record{}}, .base_timestamp = -1}), offsets{-1});
}

BOOST_AUTO_TEST_CASE(a_scan_gives_the_start_of_each_leader_epoch_also_for_control_and_empty_batches) {
  std::vector batches{numbered_batch(0, 2), numbered_batch(2, 2), commit_marker(4, 1), empty_batch(9, 1)};
  batches[2].leader_epoch = 3;
  batches[3].leader_epoch = 4;
  const std::vector<std::pair<std::int32_t, offset>> wanted{{0, {0}}, {3, {4}}, {4, {9}}};
  BOOST_TEST((batch_reading{join_batches(batches)}.epochs == wanted));
}

BOOST_AUTO_TEST_CASE(an_old_format_is_handed_over_at_the_position_after_the_batches_before_it) {
  for (const int magic : {0, 1}) {
    const auto old = old_message(3, "", magic);
    const auto name = "old format " + std::to_string(magic);
    const batch_reading mixed{numbered_batch(0, 3).bytes() + old + numbered_batch(4, 1).bytes()};
    BOOST_TEST(mixed.stops_after(range(0, 3), 3, fetch_outcome::unsupported, name));
    BOOST_TEST((mixed.stop && mixed.stop->at == offset{3}));
    BOOST_TEST(batch_reading(old, {.from = 3}).stops_after({}, 3, fetch_outcome::unsupported, name));
    for (std::size_t size = 0; size < old.size(); ++size)
      BOOST_TEST(batch_reading(old.substr(0, size), {.from = 3}).gives({}, 3));
  }
}

BOOST_AUTO_TEST_CASE(blocks_of_any_size_give_the_same_records_wherever_the_reader_is_closed) {
  batch_reader reader{1'000'000};
  for (unsigned seed = 0; seed < 400; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    random_log log{seed};
    const offset from{log.below(2) == 0 ? 0 : log.below(log.end)};
    const auto max_records = 1 + static_cast<std::size_t>(log.below(10));
    const auto max_bytes = static_cast<std::size_t>(log.below(1500));
    block_builder builder{max_records, max_bytes};
    fetched_batches batches{scan_batches(log.bytes, from).batches, aborted_filter{log.aborted}};
    detail::record_block all;
    auto position = from;
    while (!batches.rest.empty()) {
      const bool is_done = must(reader.read(batches, position, builder));
      if (log.below(3) == 0)
        reader.close();
      if (is_done && !batches.rest.empty() && log.below(2) == 0)
        continue;
      const auto block = builder.finish();
      BOOST_TEST_REQUIRE((block.size() <= max_records && (block.size() <= 1 || block.bytes().size() <= max_bytes)));
      all.append(block);
      BOOST_TEST_REQUIRE((all.bytes() == log.wanted.slice(from, position).bytes()));
    }
    BOOST_TEST_REQUIRE(position.value == log.end);
  }
}

BOOST_AUTO_TEST_SUITE_END()
