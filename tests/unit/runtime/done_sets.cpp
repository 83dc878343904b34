// SPDX-License-Identifier: Apache-2.0
#include "support/blocks.hpp"

#include <weir/runtime/consumer/metadata_limit.hpp>
#include <weir/runtime/offsets/start_marker.hpp>

#include <random>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(done_sets)

namespace {

constexpr auto plain_marker = "weir1;start=beginning;partitions=8;topic=abc";

commit_owner some_owner() {
  return {"g", {"t", 3}};
}

done_set some_set() {
  done_set done{.keys = {{hash_key("k"), {104}}}, .first_record = 7, .newest = 1'700'000'000'000};
  done.ranges.add({101}, {103});
  done.ranges.add({104}, {12'000});
  return done;
}

} // namespace

BOOST_AUTO_TEST_CASE(ranges_agree_with_a_plain_set) {
  std::mt19937 random{1}; // NOLINT(bugprone-random-generator-seed): the test is seeded.
  offset_ranges ranges;
  std::set<std::int64_t> plain;
  for (int step = 0; step < 2000; ++step) {
    const auto from = static_cast<std::int64_t>(random() % 50);
    const auto to = from + static_cast<std::int64_t>(random() % 8);
    BOOST_REQUIRE(from == to || ranges.intersects({from}, {to}) == (plain.lower_bound(from) != plain.lower_bound(to)));
    if (random() % 2 == 0) {
      ranges.add({from}, {to});
      std::ranges::copy(range(from, to), std::inserter(plain, plain.end()));
    } else {
      ranges.erase({from}, {to});
      plain.erase(plain.lower_bound(from), plain.lower_bound(to));
    }
    offsets listed;
    for (const auto& [first, end] : ranges) {
      BOOST_REQUIRE(first < end && !ranges.contains(end));
      listed = listed + range(first.value, end.value);
    }
    BOOST_REQUIRE(std::ranges::equal(listed, plain));
  }
}

BOOST_AUTO_TEST_CASE(version_2_has_fixed_text_and_both_versions_have_their_marker) {
  const stored_commit fixed{
      {100}, "weir2;start=beginning;partitions=8;topic=abc;done=AYvP5WgAgAAAA7SgALnhV7HzJkMA_sUU;crc=0e760b20"};
  BOOST_TEST(with_done_set({{100}, plain_marker}, some_owner(), some_set(), 4096).metadata == fixed.metadata);
  BOOST_CHECK(must(read_done_set(fixed, some_owner())) == some_set());
  BOOST_TEST(static_cast<std::uint64_t>(hash_key("a")) == 0xaf63'dc4c'8601'ec8cU);
  for (const auto& metadata : {fixed.metadata, with_padding(fixed.metadata, 500), with_padding(plain_marker, 500)}) {
    BOOST_TEST(to_metadata(parse_marker(metadata).value()) == plain_marker);
    BOOST_TEST(without_done_set(metadata) == plain_marker);
    BOOST_TEST(must(read_done_set({{100}, metadata}, some_owner())).empty() == metadata.starts_with("weir1"));
  }
}

BOOST_AUTO_TEST_CASE(no_change_of_the_text_the_offset_or_the_owner_leaves_a_set_in_force) {
  const auto sound = with_done_set({{100}, plain_marker}, some_owner(), some_set(), 4096);
  const auto is_void = [](const stored_commit& commit, const commit_owner& owner = some_owner()) {
    return read_done_set(commit, owner).value_or(done_set{}).empty();
  };
  for (std::size_t at = 0; at < sound.metadata.size(); ++at) {
    auto changed = sound;
    ++changed.metadata[at];
    BOOST_REQUIRE(is_void(changed) && is_void({sound.position, sound.metadata.substr(0, at)}));
  }
  BOOST_CHECK(is_void({{99}, sound.metadata}) && is_void(sound, {"h", {"t", 3}}) && is_void(sound, {"g", {"t", 2}}) &&
              is_void(sound, {"g", {"u", 3}}) && !is_void(sound));
}

BOOST_AUTO_TEST_CASE(a_set_that_is_too_large_keeps_only_its_first_ranges) {
  done_set done;
  for (std::int64_t at = 1; at < 100'000; at += 2)
    done.ranges.add({at}, {at + 1});
  const auto cut = with_done_set({{0}, plain_marker}, some_owner(), done, 4096);
  const auto kept = must(read_done_set(cut, some_owner()));
  BOOST_CHECK(cut.metadata.size() <= 4096 && kept.ranges.size() > 10'000);
  done.clip({0}, kept.ranges.limit());
  BOOST_CHECK(kept == done);
  BOOST_TEST(with_done_set({{0}, plain_marker}, some_owner(), done, 50).metadata == plain_marker);
}

BOOST_AUTO_TEST_CASE(the_limit_falls_with_each_refusal_until_no_set_can_be_the_cause) {
  metadata_limit limit;
  BOOST_CHECK(limit.is_untried() && limit.note_refused(4096) && limit.bytes() == 2048);
  limit.note_taken(2048);
  BOOST_CHECK(!limit.is_untried() && limit.note_refused(300) && limit.bytes() == 256 && limit.is_untried());
  BOOST_CHECK(limit.note_refused(40) && limit.bytes() == 0 && !limit.note_refused(40));
}

BOOST_AUTO_TEST_CASE(a_backoff_doubles_up_to_its_cap_and_varies_by_its_jitter) {
  const auto rules = retry_rules::of({.retry_backoff = 100ms, .max_retry_backoff = 1s});
  std::minstd_rand random{1}; // NOLINT(bugprone-random-generator-seed): the test is seeded.
  for (const auto& [earlier, shortest, longest] :
       {std::tuple{0, 100ms, 120ms}, {2, 400ms, 480ms}, {1000, 833ms, 1000ms}}) {
    std::set<instant::duration> waits;
    for (int count = 0; count < 200; ++count)
      waits.insert(rules.wait(earlier, random));
    BOOST_CHECK(*waits.begin() >= shortest && *waits.rbegin() <= longest &&
                *waits.rbegin() - *waits.begin() > (longest - shortest) / 2);
  }
  BOOST_CHECK(retry_rules::of({.retry_jitter = 0}).wait(99, random) == 12'800ms);
}

BOOST_AUTO_TEST_SUITE_END()
