// SPDX-License-Identifier: Apache-2.0
// A store that is restored, deleted or protected, and what it keeps about its topics.
#include "stores.hpp"

#include <weir/runtime/store/lazy_store.hpp>

#include <sys/fsuid.h>
#include <unistd.h>

#include <filesystem>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

const topic_partition changing{"t", 0};
constexpr auto at_once = checkpoint_status::complete;

expected<void> advance_to(checkpoint_store& store, const topic_partition& source, std::int64_t next,
                          const topic_identity& topic = {}) {
  return store.take({source}).and_then([&](const auto& taken) {
    const partition_update update{.owner = taken.at(source).owner, .next = {next}, .topic = topic, .log_mark = "mark"};
    return write_next(store, {{source, update}}, {}, at_once);
  });
}

/// Root may write to any file, so this thread is another user towards files while it lives.
struct ordinary_user {
  static constexpr uid_t nobody = 65534;

  ordinary_user() { setfsuid(geteuid() == 0 ? nobody : geteuid()); }
  ordinary_user(const ordinary_user&) = delete;
  ordinary_user& operator=(const ordinary_user&) = delete;
  ~ordinary_user() { setfsuid(geteuid()); }
};

/// Counts the calls that wait for the database.
class counted_database final : public sql::database {
public:
  counted_database(std::unique_ptr<database> inner, std::size_t& calls) : inner_{std::move(inner)}, calls_{&calls} {}

  void begin(bool changes_tables) override { called().begin(changes_tables); }
  void begin_reading() override { called().begin_reading(); }
  void roll_back() noexcept override { called().roll_back(); }
  bool has_table(const std::string& name) override { return called().has_table(name); }

  std::vector<sql::row> run(const std::string& statement, const std::vector<sql::parameter>& parameters) override {
    return called().run(statement, parameters);
  }

  std::vector<std::vector<sql::row>> run_each(const std::string& statement,
                                              const std::vector<std::vector<sql::parameter>>& runs) override {
    return called().run_each(statement, runs);
  }

private:
  database& called() {
    ++*calls_;
    return *inner_;
  }

  std::unique_ptr<database> inner_;
  std::size_t* calls_;
};

} // namespace

BOOST_AUTO_TEST_SUITE(changes)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_write_that_builds_on_a_checkpoint_which_a_restore_has_lost_is_refused, Place,
                              all_stores) {
  const Place place;
  const auto store = must(place.open());
  const auto owner = must(store->take({changing})).at(changing).owner;
  must(store->write({{changing, {owner, {10}}}}, {}, at_once));
  back_up(*must(place.connect()));
  must(store->write({{changing, {.owner = owner, .next = {110}, .base = {owner, checkpoint_number{1}}}}}, {}, at_once));
  restore_backup(*must(place.connect()));
  for (const bool is_unchanged : {false, true}) {
    const partition_update next{
        .owner = owner, .next = {120}, .is_unchanged = is_unchanged, .base = {owner, checkpoint_number{2}}};
    BOOST_TEST(fails_with(store->write({{changing, next}}, {}, at_once), errc::checkpoint_mismatch, "backup"));
  }
  BOOST_TEST(must(store->take({changing})).at(changing).complete->next.value == 10);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_refusal_holds_until_a_rewind_to_an_offset_that_is_not_void, Place, all_stores) {
  const Place place;
  const auto store = must(place.open());
  const topic_partition sibling{"t", 1};
  const topic_partition other{"u", 0};
  for (const auto& source : {changing, sibling, other})
    for (const auto next : {5, 10})
      must(advance_to(*store, source, next, {"id", 2}));
  must(store->refuse(changing, {"replaced"}));
  must(store->refuse(other, {"truncated", offset{7}}));
  BOOST_TEST(fails_with(advance_to(*must(place.open()), sibling, 11), errc::checkpoint_mismatch, "replaced"));
  BOOST_TEST(fails_with(store->rewind({{sibling, {checkpoint_number{1}}}}, {}), errc::invalid_command, "--offset 0"));
  BOOST_TEST(fails_with(store->rewind({{other, {checkpoint_number{2}}}}, {}), errc::invalid_command, "--offset 7"));
  must(store->rewind({{sibling, {checkpoint_number{2}, offset{0}}}, {other, {checkpoint_number{1}}}}, {}));
  const auto taken = must(store->take({changing, sibling, other, {"t", 2}}));
  BOOST_CHECK(taken.at(changing).refusal && !taken.at(sibling).refusal && !taken.at(other).refusal);
  BOOST_CHECK(taken.at(changing).topic.id == "id" && taken.at(sibling).topic.id.empty());
  BOOST_CHECK(taken.at(changing).log_mark == "mark" && taken.at(sibling).log_mark.empty());
  BOOST_TEST(taken.at({"t", 2}).topic.partition_count == 2);
}

BOOST_FIXTURE_TEST_CASE(a_log_that_is_cut_after_the_checkpoint_goes_on_at_the_checkpoint, store_in<in_sqlite>) {
  const auto store = must(open());
  must(advance_to(*store, changing, 80));
  BOOST_CHECK(must(store->refuse(changing, {"truncated", offset{90}})).intact_to == offset{80});
  BOOST_CHECK(must(store->refuse(changing, {"truncated", offset{70}})).intact_to == offset{70});
  BOOST_CHECK(must(store->refuse(changing, {"truncated", offset{75}})).intact_to == offset{70});
}

BOOST_AUTO_TEST_CASE_TEMPLATE(each_call_takes_a_few_round_trips_however_many_partitions_there_are, Place, all_stores) {
  const Place place;
  std::size_t calls = 0;
  const auto store =
      must(open_store(std::make_unique<counted_database>(must(place.connect()), calls), place.layout, 1));
  std::set<topic_partition> sources;
  for (std::int32_t partition = 0; partition < 200; ++partition)
    sources.insert({"t", partition});
  for (const std::string bytes : {"first", "second"}) {
    calls = 0;
    std::map<topic_partition, partition_update> updates;
    std::map<topic_partition, owner_number> owners;
    for (const auto& [source, held] : must(store->take(sources))) {
      updates[source] = {.owner = owners[source] = held.owner,
                         .next = {1},
                         .changed = changes_of({{"key", bytes + to_string(source)}}),
                         .base = name_of(held.complete).value_or(checkpoint_name{}),
                         .base_state = held.complete.value_or(checkpoint_mark{}).state};
    }
    must(store->write(updates, {}, checkpoint_status::prepared));
    must(store->settle(owners, true));
    BOOST_TEST(calls <= 30U);
  }
  for (const auto& source : sources)
    BOOST_REQUIRE(must(read_states(*store, source)).at("key") == "second" + to_string(source));
}

BOOST_FIXTURE_TEST_CASE(a_deleted_sqlite_file_fails_the_next_write_and_is_not_made_anew, store_in<in_sqlite>) {
  const auto store = must(open());
  const auto owner = must(store->take({changing})).at(changing).owner;
  std::filesystem::remove(path);
  BOOST_TEST(fails_with(store->write({{changing, {owner, {1}}}}, {}, at_once), errc::unreadable_data, "was deleted"));
  BOOST_TEST(fails_with(open(), errc::unreadable_data, "-wal file is left"));
  std::filesystem::remove(path + "-wal");
  BOOST_TEST(fails_with(sql::open_sqlite(path, 1s, sql::if_missing::refuse), errc::unreadable_data, "was deleted"));
}

BOOST_FIXTURE_TEST_CASE(a_new_sqlite_store_is_for_its_owner_alone, store_in<in_sqlite>) {
  using std::filesystem::perms;
  const auto store = must(open());
  for (const auto* suffix : {"", "-wal", "-shm"})
    BOOST_CHECK(std::filesystem::status(path + suffix).permissions() == (perms::owner_read | perms::owner_write));
}

BOOST_AUTO_TEST_CASE(an_sqlite_store_that_was_read_only_works_once_it_is_writable) {
  using std::filesystem::perms;
  const ordinary_user user;
  const store_in<in_sqlite> place;
  must(advance_to(*must(place.open()), changing, 1));
  std::filesystem::permissions(place.path, perms::owner_read);
  lazy_store store{[&place] { return place.open(); }};
  BOOST_TEST(fails_with(advance_to(store, changing, 2), errc::client_failed, "readonly"));
  std::filesystem::permissions(place.path, perms::owner_read | perms::owner_write);
  BOOST_TEST(succeeds(advance_to(store, changing, 2)));
}

BOOST_AUTO_TEST_SUITE_END()
