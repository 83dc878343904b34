// SPDX-License-Identifier: Apache-2.0
// Snapshots, pruning, changed stages, and copies between stores.
#include "stored_history.hpp"

#include <weir/protocol/detail/topology.hpp>
#include <weir/runtime/store/layout_changes.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

using store_pairs = boost::mpl::list<std::pair<store_in<in_sqlite>, store_in<in_postgres>>,
                                     std::pair<store_in<in_postgres>, store_in<in_sqlite>>>;

/// Begins a snapshot, and stops after its first part.
template <class Place>
store_upkeep begin_snapshot(stored_history<Place>& history) {
  for (int round = 0; round < 8; ++round)
    history.write_some(200);
  store_upkeep upkeep{{}, history.small};
  const auto chunks = count_rows(history, "weir_chunks");
  BOOST_REQUIRE(must(upkeep.step(*history.store, {{{history.source, history.owner}}, {history.source}, 77})).has_more);
  BOOST_REQUIRE(count_rows(history, "weir_chunks") > chunks);
  return upkeep;
}

template <class Place>
expected<void> finish_snapshot(stored_history<Place>& history, store_upkeep& upkeep) {
  for (;;)
    if (const auto made = upkeep.step(*history.store, {{{history.source, history.owner}}, {}, 78});
        !made || made->snapshots > 0)
      return made.map([](const auto&) {});
}

/// Calls a function in the middle of the transaction that first writes a chunk.
class interrupted_database final : public sql::database {
public:
  interrupted_database(std::unique_ptr<database> inner, std::function<void()> meanwhile)
      : inner_{std::move(inner)}, meanwhile_{std::move(meanwhile)} {}

  void begin(bool changes_tables) override { inner_->begin(changes_tables); }
  void begin_reading() override { inner_->begin_reading(); }
  void lock_region(const std::string& name) override { inner_->lock_region(name); }
  void roll_back() noexcept override { inner_->roll_back(); }
  bool has_table(const std::string& name) override { return inner_->has_table(name); }

  std::vector<sql::row> run(const std::string& statement, const std::vector<sql::parameter>& parameters) override {
    if (meanwhile_ && statement.starts_with("INSERT INTO weir_chunks"))
      std::exchange(meanwhile_, {})();
    return inner_->run(statement, parameters);
  }

private:
  std::unique_ptr<database> inner_;
  std::function<void()> meanwhile_;
};

} // namespace

BOOST_AUTO_TEST_SUITE(merging)

BOOST_AUTO_TEST_CASE_TEMPLATE(the_store_stays_small_and_every_kept_checkpoint_whole, Place, all_stores) {
  stored_history<Place> history;
  for (int round = 0; round < 60; ++round) {
    history.write_some(round % 10 == 0 ? 200 : 10);
    if (round % 17 == 16) { // The later checkpoints stay, so the runs branch.
      const auto oldest = must(history.store->list()).at(history.source).front();
      must(history.store->rewind({{history.source, {oldest.number}}}, {}));
      history.state = history.states.at(static_cast<std::size_t>(oldest.next.value));
      history.take();
    }
    must(finish_upkeep(*history.store, {{history.source, history.owner}}, history.small));
    history.check(*history.store);
  }
  std::size_t chunks = 0;
  std::size_t bytes = 0;
  for (const auto& run : history.take().runs) {
    chunks += run.chunks;
    bytes += run.bytes;
  }
  BOOST_TEST(count_rows(history, "weir_runs") <= 6U);
  BOOST_TEST(count_rows(history, "weir_chunks") == chunks);
  BOOST_TEST(bytes < 50 * history.state.size());
}

BOOST_AUTO_TEST_CASE(ten_thousand_checkpoints_leave_few_rows) {
  stored_history<store_in<in_sqlite>> history;
  for (int round = 1; round <= 10'000; ++round) {
    history.write({{std::to_string(round % 10), std::to_string(round)}});
    if (round % 20 == 0)
      must(finish_upkeep(*history.store, {{history.source, history.owner}}, {}));
  }
  history.check(*history.store);
  for (const auto* table : {"weir_runs", "weir_chunks"})
    BOOST_TEST(count_rows(history, table) <= 40U, table);
}

BOOST_AUTO_TEST_CASE(a_state_that_only_grows_is_not_rewritten_until_it_has_many_runs) {
  run_list runs;
  for (std::uint64_t depth = 0; depth < 33; ++depth) {
    BOOST_TEST(choose_merge(runs, 0, {}).empty());
    const std::uint64_t bytes = depth < 10 ? 1'000'000 : 1000;
    runs.push_back(
        {.id = {1, depth}, .parent = {}, .lines = {}, .bytes = bytes, .growth = static_cast<std::int64_t>(bytes)});
  }
  const auto chosen = choose_merge(runs, 0, {});
  BOOST_CHECK(chosen.size() == 16 && chosen.front().bytes == 1000);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_snapshot_outlasts_a_reset_but_not_another_owner, Place, all_stores) {
  for (const bool has_moved : {false, true}) {
    stored_history<Place> history;
    auto upkeep = begin_snapshot(history);
    const auto chunks = count_rows(history, "weir_chunks");
    must(history.store->take({history.source}));
    BOOST_TEST(fails_with(finish_snapshot(history, upkeep), errc::fenced, "taken"));
    BOOST_TEST(count_rows(history, "weir_chunks") == chunks);
    history.take();
    if (has_moved) {
      must(history.store->prune({{history.source, history.owner}}));
      BOOST_TEST(count_rows(history, "weir_chunks") == 8U);
      BOOST_TEST(fails_with(finish_snapshot(history, upkeep), errc::checkpoint_mismatch, "being merged"));
    }
    must(finish_snapshot(history, upkeep));
    BOOST_TEST(history.take().runs.size() == 3U);
    history.check(*history.store);
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_dropped_delta_is_deleted_and_a_missing_run_deletes_nothing, Place, all_stores) {
  stored_history<Place> history;
  history.write_some();
  history.write({{"key", "prepared"}}, checkpoint_status::prepared);
  const owner_map owners{{history.source, history.owner}};
  BOOST_TEST(must(history.store->prune(owners)).at(history.source).mergeable.size() == 1U);
  BOOST_TEST(count_rows(history, "weir_chunks") == 2U);
  must(history.store->settle(owners, false));
  must(history.store->prune(owners));
  BOOST_TEST(count_rows(history, "weir_chunks") == 1U);
  must(history.connect())->run("DELETE FROM weir_runs", {});
  BOOST_TEST(fails_with(history.store->prune(owners), errc::unreadable_data, "a run of t[0]"));
  BOOST_TEST(count_rows(history, "weir_chunks") == 1U);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(stages_are_added_freely_and_renamed_or_removed_only_on_request, Place, all_stores) {
  stored_history<Place> history;
  history.write_some();
  auto& stages = history.layout.stages;
  stages["added/partition"] = {};
  const auto tool = must(history.open());
  BOOST_CHECK(tool->layout().stages.at("sum/key") == sum_stage);
  BOOST_TEST(fails_with(history.store->take({history.source}), errc::invalid_option, "have changed in its store"));

  stages.erase("sum/key");
  stages["total/key"] = {};
  BOOST_TEST(fails_with(history.open(), errc::invalid_option, "rename-stage --stage sum --to NAME"));
  const auto rename = [&](const char* from, const char* to) {
    return tool->change_layout([=](region_layout& layout) { rename_stage(layout, from, to); });
  };
  BOOST_TEST(fails_with(rename("summ", "total"), errc::invalid_option, "no stage 'summ'"));
  BOOST_TEST(fails_with(rename("sum", "added"), errc::invalid_option, "cannot be renamed"));
  must(rename("sum", "total"));
  history.check(*must(history.open()));

  must(tool->change_layout([](region_layout& layout) { remove_stage(layout, "total"); }));
  history.store = must(history.open());
  BOOST_CHECK(history.store->layout().stages.at("total/key") != sum_stage);
  BOOST_TEST(must(read_states(*history.store, history.source)).empty());
  history.take();
  must(finish_upkeep(*history.store, {{history.source, history.owner}}));
  BOOST_TEST(count_rows(history, "weir_chunks") == 0U);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_region_is_backed_up_into_the_other_kind_of_store_and_restored, Pair, store_pairs) {
  stored_history<typename Pair::first_type> history;
  const auto upkeep = begin_snapshot(history);
  const typename Pair::second_type backup;
  must(history.store->copy_to(*must(backup.connect()), false));
  history.check(*must(backup.open()));
  BOOST_TEST(count_rows(backup, "weir_chunks") == 8U);

  history.write_some();
  must(history.connect())->run("UPDATE weir_chunks SET record = substr(record, 2)", {});
  BOOST_TEST(fails_with(history.store->copy_to(*must(backup.connect()), true), errc::unreadable_data, "checksum"));
  BOOST_TEST(
      fails_with(must(backup.open())->copy_to(*must(history.connect()), false), errc::invalid_command, "--replace"));
  must(must(backup.open())->copy_to(*must(history.connect()), true));
  history.check(*history.store);
  BOOST_TEST(
      fails_with(write_next(*history.store, {{history.source, {history.owner, {99}}}}, {}, checkpoint_status::complete),
                 errc::fenced, "taken"));
  BOOST_TEST(history.take().complete.value().next.value == 7);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_store_is_not_copied_onto_itself, Place, all_stores) {
  stored_history<Place> history;
  history.write_some();
  for (const bool replaces : {false, true})
    BOOST_TEST(fails_with(history.store->copy_to(*must(history.connect()), replaces), errc::invalid_option,
                          "is the store to copy from"));
  history.write_some(); // The owner is not fenced.
  const Place other;
  for (const bool replaces : {false, true})
    must(history.store->copy_to(*must(other.connect()), replaces));
  history.check(*must(other.open()));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_failed_copy_says_which_store_is_damaged, Pair, store_pairs) {
  stored_history<typename Pair::first_type> history;
  history.write_some();
  const typename Pair::second_type backup;
  const auto copy = [&] { return history.store->copy_to(*must(backup.connect()), true); };
  must(copy());
  must(history.connect())->run("DELETE FROM weir_chunks", {});
  BOOST_TEST(fails_with(copy(), errc::unreadable_data, "the store to copy from is damaged: chunk 0"));
  must(backup.connect())->run("ALTER TABLE weir_runs RENAME COLUMN region TO other", {});
  BOOST_TEST(fails_with(copy(), errc::client_failed, "the store to copy to: "));
  must(backup.connect())->run("DROP TABLE weir_runs", {});
  BOOST_TEST(fails_with(copy(), errc::unreadable_data,
                        "the store to copy to is damaged: the table weir_runs is missing; copy into a new store"));
}

BOOST_AUTO_TEST_CASE(a_copy_into_postgres_holds_up_the_start_of_its_own_region_only) {
  stored_history<store_in<in_sqlite>> history;
  history.write_some();
  const store_in<in_postgres> target;
  bool has_tried = false;
  interrupted_database db{must(target.connect()), [&] {
                            has_tried = true;
                            BOOST_TEST(!target.open(500ms).has_value());
                            BOOST_TEST(succeeds(open_store(must(target.connect()), {"other"}, 3)));
                          }};
  must(history.store->copy_to(db, false));
  BOOST_TEST(has_tried);
  history.check(*must(target.open()));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_store_that_has_lost_a_partitions_row_replaces_no_backup, Place, all_stores) {
  stored_history<Place> history;
  history.write_some();
  const store_in<in_sqlite> backup;
  must(history.store->copy_to(*must(backup.connect()), false));
  must(history.connect())->run("DELETE FROM weir_partitions", {});
  BOOST_TEST(fails_with(history.store->copy_to(*must(backup.connect()), true), errc::unreadable_data, "t[0]"));
  BOOST_TEST(fails_with(history.store->list(), errc::unreadable_data, "t[0]"));
  history.check(*must(backup.open()));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(removing_the_last_shared_stage_frees_its_state_at_once, Place, all_stores) {
  Place place;
  place.layout.stages = {{"a/shared", {}}, {"b/shared", {}}};
  const auto store = must(place.open());
  const auto source = global_partition();
  const auto owner = must(store->take({source})).at(source).owner;
  must(write_next(*store, {{source, {owner, {0}, changes_of({{"key", "1"}})}}}, {}, checkpoint_status::complete));
  must(store->change_layout([](region_layout& layout) { remove_stage(layout, "a"); }));
  BOOST_TEST(must(read_states(*store, source)).size() == 1U);
  must(store->change_layout([](region_layout& layout) { remove_stage(layout, "b"); }));
  BOOST_TEST(count_rows(place, "weir_chunks") + count_rows(place, "weir_runs") == 0U);
  BOOST_TEST(must(must(place.open())->take({source})).at(source).runs.empty());
}

BOOST_AUTO_TEST_SUITE_END()
