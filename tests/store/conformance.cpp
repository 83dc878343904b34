// SPDX-License-Identifier: Apache-2.0
// What every checkpoint store must do.
#include "stores.hpp"

#include <future>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

const topic_partition first{"t", 0};
const topic_partition second{"t", 1};
constexpr auto whole = checkpoint_status::complete;

partition_update sum_of(owner_number owner, std::int64_t next, int key, const std::string& bytes) {
  return {owner, {next}, changes_of({{std::to_string(key), bytes}})};
}

restored_partition take_one(checkpoint_store& store, const topic_partition& source = first) {
  return must(store.take({source})).at(source);
}

} // namespace

BOOST_AUTO_TEST_SUITE(conformance)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_new_owner_gets_the_last_offset_and_all_state_of_which_only_changes_were_written, Place,
                              all_stores) {
  const Place place;
  const auto store = must(place.open());
  const auto fresh = take_one(*store);
  BOOST_CHECK(!fresh.complete && fresh.runs.empty() && fresh.initial == no_offset);
  const std::string binary{"\0\xff'", 3};
  must(write_next(*store, {{first, sum_of(fresh.owner, 5, 0, binary)}}, timestamp{1s}, whole));
  must(write_next(*store, {{first, sum_of(fresh.owner, 9, 1, "")}}, timestamp{2s}, whole));
  BOOST_TEST(count_rows(place, "weir_chunks") == 2U);
  const auto later = take_one(*must(place.open()));
  BOOST_CHECK(later.owner > fresh.owner && later.initial == offset{5});
  BOOST_CHECK(later.complete->next == offset{9} && later.complete->time == timestamp{2s} &&
              later.complete->owner == fresh.owner);
  BOOST_CHECK((must(read_states(*store, first)) == state_texts{{"0", binary}, {"1", ""}}));
  must(write_next(*store, {{first, {later.owner, {10}, changes_of({{"0", std::nullopt}})}}}, {}, whole));
  const auto thinned = take_one(*store);
  BOOST_TEST(thinned.runs.size() == 3U);
  BOOST_TEST(must(read_states(*store, first)).size() == 1U);
  must(write_next(*store, {{first, {thinned.owner, thinned.initial, {}, true}}}, {}, whole));
  BOOST_TEST(take_one(*store).runs.empty());
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_former_owner_of_one_partition_writes_nothing_of_any, Place, all_stores) {
  const Place place;
  const auto store = must(place.open());
  const auto mine = must(store->take({first, second}));
  take_one(*must(place.open()), second);
  BOOST_TEST(fails_with(
      write_next(*store,
                 {{first, sum_of(mine.at(first).owner, 5, 0, "a")}, {second, sum_of(mine.at(second).owner, 5, 0, "b")}},
                 {}, whole),
      errc::fenced, "t[1] has been taken"));
  BOOST_TEST(fails_with(write_next(*store, {{{"never", 0}, {}}}, {}, whole), errc::fenced, "never[0]"));
  BOOST_TEST(must(store->list()).empty());
  BOOST_TEST(count_rows(place, "weir_chunks") == 0U);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(members_that_race_for_partitions_never_lose_or_double_a_write, Place, all_stores) {
  const Place place;
  const auto add_up = [&place] {
    const auto store = must(place.open());
    for (int added = 0; added < 20;) {
      std::map<topic_partition, partition_update> updates;
      for (const auto& [source, held] : must(store->take({first, second})))
        updates[source] = {held.owner, held.complete ? held.complete->next + 1 : offset{1}};
      const auto written = write_next(*store, updates, {}, whole);
      if (written || written.error().code != errc::fenced)
        added += (must(written), 1);
    }
  };
  std::array<std::future<void>, 3> members;
  for (auto& member : members)
    member = std::async(std::launch::async, add_up);
  for (auto& member : members)
    member.get();
  for (const auto& [source, held] : must(must(place.open())->take({first, second})))
    BOOST_TEST(held.complete->next.value == 60);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_prepared_checkpoint_counts_only_once_it_is_settled_so, Place, all_stores) {
  const Place place;
  const auto store = must(place.open());
  auto held = take_one(*store);
  must(write_next(*store, {{first, sum_of(held.owner, 1, 0, "old")}}, {}, whole));
  for (const bool counts : {false, true}) {
    const auto writer = held.owner;
    must(write_next(*store, {{first, sum_of(writer, 2, 0, "new")}}, {}, checkpoint_status::prepared));
    BOOST_TEST(fails_with(write_next(*store, {{first, {writer, {3}}}}, {}, whole), errc::checkpoint_mismatch,
                          "settled first"));
    held = take_one(*store);
    BOOST_CHECK(held.prepared->owner == writer && held.prepared->next == offset{2} && held.complete->next == offset{1});
    BOOST_TEST(must(store->list()).at(first).back().is_prepared);
    BOOST_TEST(fails_with(store->settle({{first, writer}}, true), errc::fenced, "taken"));
    must(store->settle({{first, held.owner}}, counts));
    held = take_one(*store);
    BOOST_CHECK(!held.prepared && must(read_states(*store, first)).at("0") == (counts ? "new" : "old"));
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_write_may_only_check_an_owner_or_complete_some_partitions_at_once, Place, all_stores) {
  const Place place;
  const auto store = must(place.open());
  const auto mine = must(store->take({first, second}));
  auto certain = sum_of(mine.at(first).owner, 1, 0, "a");
  certain.is_certain = true;
  const partition_update unchanged{.owner = mine.at(second).owner, .next = {}, .is_unchanged = true};
  must(write_next(*store, {{first, certain}, {second, unchanged}}, {}, checkpoint_status::prepared));
  BOOST_TEST(must(store->list()).size() == 1U);
  BOOST_TEST(must(read_states(*store, first)).at("0") == "a");
  BOOST_CHECK(take_one(*store).last == checkpoint_number{1} && take_one(*store, second).last == checkpoint_number{});
  BOOST_TEST(fails_with(write_next(*store, {{second, unchanged}}, {}, whole), errc::fenced, "taken"));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_rewind_settles_a_prepared_checkpoint_either_way_and_may_set_the_offset, Place,
                              all_stores) {
  for (const auto& [number, bytes] : {std::pair{checkpoint_number{1}, "old"}, {checkpoint_number{2}, "new"}}) {
    const Place place;
    const auto store = must(place.open());
    const auto owner = take_one(*store).owner;
    must(write_next(*store, {{first, sum_of(owner, 1, 0, "old")}}, {}, whole));
    must(write_next(*store, {{first, sum_of(owner, 2, 0, "new")}}, {}, checkpoint_status::prepared));
    must(store->rewind({{first, {number, offset{7}}}}, {}));
    const auto held = take_one(*store);
    BOOST_CHECK(!held.prepared && held.complete->next == offset{7} &&
                must(read_states(*store, first)).at("0") == bytes);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(after_1001_checkpoints_the_last_few_are_kept_and_each_can_be_rewound_to, Place,
                              all_stores) {
  const Place place;
  const auto store = must(place.open());
  const auto owner = take_one(*store).owner;
  for (std::int64_t next = 1; next <= 1001; ++next)
    must(write_next(*store, {{first, sum_of(owner, next, next == 1 ? 0 : 1, std::to_string(next))}}, {}, whole));
  const auto kept = must(store->list()).at(first);
  BOOST_REQUIRE(kept.size() == 3);
  must(finish_upkeep(*store, {{first, owner}}));
  BOOST_TEST(count_rows(place, "weir_chunks") <= 34U);
  BOOST_TEST(
      fails_with(store->rewind({{first, {checkpoint_number{998}}}}, {}), errc::invalid_command, "no checkpoint 998"));
  must(store->rewind({{first, {kept.front().number}}}, {}));
  BOOST_TEST(fails_with(write_next(*store, {{first, {owner, {1002}}}}, {}, whole), errc::fenced, "rewound"));
  const auto held = take_one(*store);
  BOOST_CHECK(held.complete->next == offset{999} && held.initial == offset{1});
  BOOST_CHECK((must(read_states(*store, first)) == state_texts{{"0", "1"}, {"1", "999"}}));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_missing_stage_is_refused_and_another_region_starts_anew, Place, all_stores) {
  Place place;
  const auto store = must(place.open());
  must(write_next(*store, {{first, sum_of(take_one(*store).owner, 1, 0, "a")}}, {}, whole));
  place.layout.stages.erase("count/key");
  BOOST_TEST(fails_with(place.open(), errc::invalid_option, "remove-stage --stage count"));
  place.layout.name = "other";
  BOOST_TEST(take_one(*must(place.open())).runs.empty());
}

BOOST_AUTO_TEST_CASE_TEMPLATE(damage_and_a_later_format_are_refused_and_never_an_empty_start, Place, all_stores) {
  const auto take_after = [](const std::string& statement, const std::vector<sql::parameter>& parameters = {}) {
    const Place place;
    const auto store = must(place.open());
    must(write_next(*store, {{first, sum_of(take_one(*store).owner, 1, 0, "a")}}, {}, whole));
    must(place.connect())->run(statement, parameters);
    return place.open().and_then([](const auto& reopened) {
      return reopened->take({first}).and_then([&](const auto&) { return read_states(*reopened, first); });
    });
  };
  for (const std::string table :
       {"weir_format", "weir_regions", "weir_partitions", "weir_checkpoints", "weir_runs", "weir_chunks"})
    for (const auto& statement :
         {"DROP TABLE " + table, "DELETE FROM " + table, "UPDATE " + table + " SET record = substr(record, 2)"})
      BOOST_TEST(fails_with(take_after(statement), errc::unreadable_data, "restore it from a backup"), statement);
  BOOST_TEST(
      fails_with(take_after("UPDATE weir_format SET record = $1", {"\3"}), errc::unsupported, "format version 3"));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_store_that_is_held_up_fails_by_its_timeout_and_works_again_afterwards, Place,
                              all_stores) {
  const Place place;
  const auto owner = take_one(*must(place.open())).owner;
  const auto store = must(place.open(2s));
  const auto blocker = must(place.connect());
  blocker->begin(false);
  blocker->run("UPDATE weir_partitions SET record = record", {});
  BOOST_TEST(fails_with(write_next(*store, {{first, {owner, {1}}}}, {}, whole), errc::timed_out, "checkpoint store"));
  blocker->roll_back();
  BOOST_TEST(succeeds(write_next(*store, {{first, {owner, {1}}}}, {}, whole)));
}

BOOST_AUTO_TEST_SUITE_END()
