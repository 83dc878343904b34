// SPDX-License-Identifier: Apache-2.0
// Stores of format version 1. The files are those of release 0.1's `totals` after 40 records.
#include "stores.hpp"

#include <weir/protocol/detail/topology.hpp>
#include <weir/runtime/store/assignment_list.hpp>
#include <weir/runtime/store/tables.hpp>

#include <sys/wait.h>
#include <unistd.h>
#include <zlib.h>

#include <csignal>
#include <filesystem>
#include <future>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;
using namespace std::string_literals;

namespace {

region_layout released_layout() {
  return {"released-sums", {{"totals/key", {}}}};
}

struct released_sqlite : in_sqlite {
  released_sqlite() { std::filesystem::copy_file("tests/store/version1.db", path); }
};

struct released_postgres : in_postgres {
  released_postgres() {
    std::string statements;
    for (const auto& next : lines_of(read_file("tests/store/version1.sql")))
      statements += next;
    must(connect())->run("DO $$ BEGIN " + statements + " END $$", {});
  }
};

using released_stores = boost::mpl::list<released_sqlite, released_postgres>;

/// Kills its process before one of its transactions commits, or after.
class killed_database final : public sql::database {
public:
  killed_database(std::unique_ptr<database> inner, int steps) : inner_{std::move(inner)}, steps_{steps} {}

  void begin(bool changes_tables) override { inner_->begin(changes_tables); }
  void begin_reading() override { inner_->begin_reading(); }
  void roll_back() noexcept override { inner_->roll_back(); }
  bool has_table(const std::string& name) override { return inner_->has_table(name); }

  std::vector<sql::row> run(const std::string& statement, const std::vector<sql::parameter>& parameters) override {
    if (statement == "COMMIT" && steps_-- == 0)
      std::ignore = std::raise(SIGKILL);
    return inner_->run(statement, parameters);
  }

private:
  std::unique_ptr<database> inner_;
  int steps_;
};

/// Opens a region in a child process, which is killed after so many transactions. Returns whether it was.
template <class Place>
bool is_killed_while_opening(const Place& place, const region_layout& layout, int steps) {
  const auto child = fork();
  if (child == 0)
    _exit(open_store(std::make_unique<killed_database>(place.connect().value(), steps), layout, 5) ? 0 : 1);
  int status = 0;
  BOOST_REQUIRE(waitpid(child, &status, 0) == child && (status == 0 || WTERMSIG(status) == SIGKILL));
  return status != 0;
}

/// Opens a store as `weir checkpoints` does, which changes nothing.
std::unique_ptr<sql_store> look_at(std::unique_ptr<sql::database> db) {
  auto layout = must(list_regions(*db)).at(0);
  return std::make_unique<sql_store>(std::move(db), std::move(layout), 5);
}

using whole_store = std::map<std::tuple<topic_partition, checkpoint_number, offset, bool>, state_texts>;

whole_store read_whole(sql_store& store) {
  whole_store found;
  for (const auto& [source, marks] : must(store.list()))
    for (const auto& mark : marks)
      found[{source, mark.number, mark.next, mark.is_prepared}] = must(read_states(store, source, mark.number));
  return found;
}

/// Writes the rows of another region in version 1, whose one partition is the global one.
struct version1_writer {
  static std::string seal(const std::string& fields, const std::string& place) {
    auto bytes = '\1' + fields;
    const auto covered = place + bytes;
    wire::put(bytes,
              static_cast<std::uint32_t>(crc32_z(0, reinterpret_cast<const Bytef*>(covered.data()), covered.size())));
    return bytes;
  }

  static std::string pack(const auto&... fields) {
    std::string bytes;
    const auto put = [&bytes]<class T>(const T& field) {
      if constexpr (std::is_arithmetic_v<T>)
        wire::put(bytes, field);
      else
        wire::put_sized(bytes, std::string_view{field});
    };
    return (put(fields), ..., bytes);
  }

  void add_group(const std::string& stage, std::uint32_t group, std::int64_t number, const std::string& bytes) const {
    const auto name = fmt::format("key group {} of the stage '{}' in checkpoint {} of {}", group, stage, number, place);
    db->run("INSERT INTO weir_states VALUES ($1, $2, $3, $4, $5, $6)",
            {"z", "[0]", stage, std::int64_t{group}, number, seal(pack(1U, bytes), name)});
  }

  void add_checkpoint(std::int64_t number, const std::string& groups) const {
    db->run("INSERT INTO weir_checkpoints VALUES ($1, $2, $3, $4)",
            {"z", "[0]", number, seal(pack(1L, number, number, 0L) + groups, "a checkpoint of " + place)});
  }

  void add_region() const {
    db->run("INSERT INTO weir_regions VALUES ($1, $2)",
            {"z", seal(pack("z", 4U, "(assignment)", "s/key"), sql::region_place("z"))});
    db->run("INSERT INTO weir_partitions VALUES ($1, $2, $3)", {"z", "[0]", seal(pack(1L, 0L, 2L, 3L, 3L), place)});
    add_group("(assignment)", 0, 1, pack("t", 7));
    add_group("s/key", 0, 1, '\1' + pack("a", "1", "b", "2"));
    add_group("s/key", 1, 1, '\1' + pack("c", "3"));
    add_group("s/key", 0, 2, '\2' + pack(1U, "b", "b", "2", "d", "4"));
    const auto assignment = pack("(assignment)", 0U, 1L);
    add_checkpoint(1, assignment + pack("s/key", 0U, 1L, "s/key", 1U, 1L));
    add_checkpoint(2, assignment + pack("s/key", 0U, 2L, "s/key", 1U, 1L));
    add_checkpoint(3, assignment + pack("s/key", 0U, 2L));
  }

  void add_region_without_state() const {
    db->run("INSERT INTO weir_regions VALUES ($1, $2)", {"z", seal(pack("z", 4U), sql::region_place("z"))});
    db->run("INSERT INTO weir_partitions VALUES ($1, $2, $3)", {"z", "[0]", seal(pack(1L, 0L, 1L, 0L, 1L), place)});
    add_checkpoint(1, "");
  }

  std::unique_ptr<sql::database> db;
  std::string place = sql::partition_place("z", global_partition());
};

} // namespace

BOOST_AUTO_TEST_SUITE(migration)

BOOST_AUTO_TEST_CASE_TEMPLATE(a_migration_that_is_killed_at_any_step_leaves_the_store_whole, Place, released_stores) {
  const auto wanted = read_whole(*look_at(must(Place{}.connect())));
  BOOST_REQUIRE(wanted.size() == 8 && wanted.rbegin()->second.at("key7") == "\x78");
  int steps = 0;
  for (bool is_killed = true; is_killed; ++steps) {
    const Place place;
    is_killed = is_killed_while_opening(place, released_layout(), steps);
    BOOST_REQUIRE(read_whole(*look_at(must(place.connect()))) == wanted);
    BOOST_REQUIRE(read_whole(*must(open_store(must(place.connect()), released_layout(), 5))) == wanted);
    BOOST_REQUIRE(!must(place.connect())->has_table("weir_states"));
    BOOST_REQUIRE(count_rows(place, "weir_chunks") == 4U); // The killed migration's chunks take no space of their own.
  }
  BOOST_TEST(steps > 12);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_killed_migration_ends_although_another_region_has_migrated_meanwhile, Place,
                              released_stores) {
  int steps = 0;
  for (bool is_killed = true; is_killed; ++steps) {
    const Place place;
    version1_writer{must(place.connect())}.add_region_without_state();
    is_killed = is_killed_while_opening(place, {"z"}, steps);
    must(open_store(must(place.connect()), released_layout(), 5));
    BOOST_REQUIRE(must(place.connect())->has_table("weir_states") || steps > 4);
    const auto store = must(open_store(must(place.connect()), {"z"}, 5));
    BOOST_REQUIRE(must(store->take({global_partition()})).at(global_partition()).complete.value().next == offset{1});
    BOOST_REQUIRE(!must(place.connect())->has_table("weir_states"));
  }
  BOOST_TEST(steps > 5);
}

BOOST_FIXTURE_TEST_CASE(a_migrated_region_opens_without_a_transaction_for_each_partition, released_sqlite) {
  version1_writer{must(connect())}.add_region();
  must(open_store(must(connect()), released_layout(), 5));
  BOOST_TEST(!is_killed_while_opening(*this, released_layout(), 4));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(members_that_start_together_migrate_once, Place, released_stores) {
  const Place place;
  const auto wanted = read_whole(*look_at(must(place.connect())));
  std::array<std::future<whole_store>, 3> members;
  for (auto& next : members)
    next = std::async(std::launch::async,
                      [&place] { return read_whole(*must(open_store(must(place.connect()), released_layout(), 5))); });
  for (auto& next : members)
    BOOST_CHECK(next.get() == wanted);
  BOOST_TEST(count_rows(place, "weir_runs") == 4U);
}

BOOST_AUTO_TEST_CASE_TEMPLATE(reading_copying_and_refused_requests_leave_version_1_as_it_is, Place, released_stores) {
  const Place place;
  const in_sqlite backup;
  const auto old = look_at(must(place.connect()));
  must(old->copy_to(*must(backup.connect()), false));
  BOOST_CHECK(read_whole(*look_at(must(backup.connect()))) == read_whole(*old));
  BOOST_TEST(fails_with(open_store(must(place.connect()), {"released-sums", {{"totls/key", {}}}}, 5),
                        errc::invalid_option, "the stage totals/key"));
  const auto source = must(old->list()).begin()->first;
  BOOST_TEST(fails_with(old->accept_partitions("other", 8), errc::unknown_topic, "other"));
  BOOST_TEST(fails_with(old->rewind({{source, {checkpoint_number{99}}}}, {}), errc::invalid_command, "99"));
  BOOST_TEST(!must(place.connect())->has_table("weir_runs"));
  const auto wanted = read_whole(*old);
  must(old->accept_partitions(source.topic, 8));
  BOOST_CHECK(read_whole(*old) == wanted && !must(place.connect())->has_table("weir_states"));
}

BOOST_AUTO_TEST_CASE_TEMPLATE(each_region_migrates_alone_with_its_deletions_marks_and_prepared_checkpoint, Place,
                              released_stores) {
  const Place place;
  version1_writer{must(place.connect())}.add_region();
  must(open_store(must(place.connect()), released_layout(), 5));
  BOOST_TEST(must(place.connect())->run("SELECT record FROM weir_format", {}).at(0).at(0) == "\1");
  BOOST_TEST(count_rows(place, "weir_states") == 4U);

  const auto store = must(open_store(must(place.connect()), {"z", {{"(assignment)", {}}, {"s/key", {}}}}, 5));
  BOOST_TEST(must(place.connect())->run("SELECT record FROM weir_format", {}).at(0).at(0) == "\2");
  const auto held = must(store->take({global_partition()})).at(global_partition());
  BOOST_CHECK(held.complete.value().next == offset{2} && held.prepared.value().next == offset{3});
  const auto describe = [&store](std::uint64_t number) {
    std::string text;
    must(
        store->visit({global_partition()}, checkpoint_number{number}, [&](auto& stage, auto&, const entry_view& entry) {
          auto bytes = entry.value.value_or("");
          if (stage == assignment_stage)
            text += to_string(*unpack_assignment(bytes).begin());
          else
            text += (take_tag(bytes).is_intercepted ? " *" : " ") + parse_state_key(entry.key).value().key.value_or("");
          return expected<void>{};
        }));
    return text;
  };
  BOOST_TEST(describe(1) == "t[7] a b c");
  BOOST_TEST(describe(2) == "t[7] b c *d");
  BOOST_TEST(describe(3) == "t[7] b *d");
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_missing_key_group_is_refused_and_not_migrated_as_empty, Place, released_stores) {
  const Place place;
  must(place.connect())->run("DELETE FROM weir_states WHERE key_group = 13", {});
  for (int start = 0; start < 2; ++start)
    BOOST_TEST(
        fails_with(open_store(must(place.connect()), released_layout(), 5), errc::unreadable_data, "key group 13"));
}

BOOST_AUTO_TEST_SUITE_END()
