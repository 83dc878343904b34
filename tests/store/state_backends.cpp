// SPDX-License-Identifier: Apache-2.0
// What every state backend must do, and what is particular to RocksDB's folders.
#include "stores.hpp"
#include "support/wait.hpp"

#include <weir/runtime/state/state_backend.hpp>

#include <filesystem>
#include <future>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;
using namespace std::string_literals;

namespace {

struct on_memory {
  std::unique_ptr<backend_factory> factory = make_memory_factory();
};

struct on_rocksdb {
  [[nodiscard]] expected<std::unique_ptr<backend_factory>> open(const std::string& region = "../r") const {
    return rocksdb_in(files.path()).open({files.path(), region, 4U << 20U});
  }

  scratch_dir files;
  std::unique_ptr<backend_factory> factory = must(open());
};

using all_backends = boost::mpl::list<on_memory, on_rocksdb>;

std::string packed_changes(const state_changes& changes) {
  std::string bytes;
  for (const auto& [key, value] : changes)
    append_entry(bytes, {key, value});
  return bytes;
}

state_texts scan_all(const page_function& pages, const std::string& from = "", const std::string& until = "\xff\xff") {
  state_texts found;
  must(visit_entries(pages, {from, until}, [&found](const entry_view& next) {
    BOOST_REQUIRE(found.empty() || found.rbegin()->first < next.key);
    return found.emplace(next.key, next.value.value_or("deleted")).second;
  }));
  return found;
}

std::string random_key(std::mt19937& random) {
  std::string key(1 + random() % 5, '\0');
  std::ranges::generate(key, [&random] { return "\0\1ab\xfe"[random() % 5]; });
  return key;
}

state_changes random_changes(std::mt19937& random, state_texts& model) {
  state_changes changes;
  const auto deletions = random() % 5;
  for (auto left = random() % 400; left > 0; --left) {
    const std::string value(random() % (random() % 50 == 0 ? 5000 : 20), static_cast<char>(random()));
    changes[random_key(random)] = random() % 4 < deletions ? std::nullopt : std::optional{value};
  }
  for (const auto& [key, value] : changes)
    if (model.erase(key); value)
      model[key] = *value;
  return changes;
}

} // namespace

BOOST_AUTO_TEST_SUITE(state_backends)

BOOST_AUTO_TEST_CASE_TEMPLATE(gets_and_scans_agree_with_a_map_also_through_changes_on_top, Place, all_backends) {
  const Place place;
  const auto backend = must(place.factory->open({"t", 0}));
  BOOST_TEST(must(backend->position()).empty());
  std::mt19937 random{1}; // NOLINT(bugprone-random-generator-seed): the test is seeded.
  state_texts model;
  for (int round = 0; round < 60; ++round) {
    const auto changes = entry_list::parse(packed_changes(random_changes(random, model))).value();
    const auto [from, until] = std::minmax({random_key(random), random_key(random)});
    const state_texts part{model.lower_bound(from), model.lower_bound(until)};
    const auto with_changes = [&](key_range range, std::size_t bytes) {
      return scan_with_changes([&](auto key) { return changes.seek(key); }, pages_of(*backend), range, bytes);
    };
    BOOST_REQUIRE(scan_all(with_changes, from, until) == part);
    must(backend->write(changes.bytes(), std::to_string(round)));
    BOOST_REQUIRE(must(backend->position()) == std::to_string(round));
    BOOST_REQUIRE(scan_all(pages_of(*backend)) == model);
    BOOST_REQUIRE(scan_all(pages_of(*backend), from, until) == part);
    BOOST_REQUIRE(must(backend->scan({"", "\xff"}, 1)).size() == std::min<std::size_t>(model.size(), 1));
    for (int tries = 0; tries < 100; ++tries) {
      const auto key = random_key(random);
      std::string value = "stale";
      BOOST_REQUIRE(must(backend->get(key, value)) ? value == model.at(key) : !model.contains(key));
    }
  }
}

BOOST_AUTO_TEST_CASE_TEMPLATE(a_reader_finds_what_no_write_changes_while_another_thread_writes, Place, all_backends) {
  const Place place;
  const auto backend = must(place.factory->open({"t", 0}));
  must(backend->write(packed_changes({{"a\1z", "kept"}}), "first"));
  auto writing = std::async(std::launch::async, [&backend] {
    std::mt19937 random{2}; // NOLINT(bugprone-random-generator-seed): the test is seeded.
    state_texts model;
    for (int round = 0; round < 100; ++round)
      must(backend->write(packed_changes(random_changes(random, model)), "later"));
  });
  for (std::string value; writing.wait_for(0s) != std::future_status::ready; value.clear())
    BOOST_REQUIRE(must(backend->get("a\1z", value)) && value == "kept");
  writing.get();
}

BOOST_AUTO_TEST_CASE_TEMPLATE(many_partitions_on_a_small_budget_all_advance_and_stay_apart, Place, all_backends) {
  const Place place;
  std::vector<std::unique_ptr<state_backend>> backends;
  backends.reserve(100);
  for (std::int32_t partition = 0; partition < 100; ++partition)
    backends.push_back(must(place.factory->open({partition % 2 == 0 ? "t" : "..", partition / 2})));
  for (int round = 0; round < 10; ++round)
    for (char letter = 0; const auto& next : backends)
      must(next->write(packed_changes({{std::to_string(round), std::string(10'000, letter++)}}), "position"));
  for (char letter = 0; const auto& next : backends) {
    const auto found = scan_all(pages_of(*next));
    BOOST_CHECK(found.size() == 10 && found.at("7") == std::string(10'000, letter++));
  }
}

BOOST_FIXTURE_TEST_CASE(ten_thousand_checkpoints_leave_few_files, on_rocksdb) {
  const auto backend = must(factory->open({"t", 0}));
  for (int round = 0; round < 10'000; ++round)
    must(backend->write(packed_changes({{std::to_string(round % 100), std::string(4000, 'x')}}), "position"));
  AWAIT(std::distance(std::filesystem::recursive_directory_iterator{files.path()}, {}) < 20);
}

BOOST_FIXTURE_TEST_CASE(a_folder_is_for_one_process_and_keeps_only_the_partitions_that_are_wanted, on_rocksdb) {
  for (const auto partition : {0, 1, 2})
    must(must(factory->open({"t", partition}))->write(packed_changes({{"k", "v"}}), "position"));
  BOOST_TEST(fails_with(open(), errc::invalid_option, "give each member a directory of its own"));
  const auto root = std::filesystem::directory_iterator(files.path())->path();
  BOOST_TEST(succeeds(open("another region")));
  const auto foreign = files.write(root.filename() / "notes", "of the user");
  {
    const auto in_use = must(factory->open({"t", 1}));
    factory->remove_all_but({{"t", 0}});
  }
  factory->close();
  BOOST_TEST(fails_with(factory->open({"t", 0}), errc::client_failed, "closed"));
  const auto next = must(open());
  for (const auto partition : {0, 1, 2})
    BOOST_TEST(must(must(next->open({"t", partition}))->position()) == (partition < 2 ? "position" : ""));
  BOOST_TEST(std::filesystem::exists(foreign));
  BOOST_CHECK(std::filesystem::status(root).permissions() == std::filesystem::perms::owner_all);
}

BOOST_AUTO_TEST_SUITE_END()
