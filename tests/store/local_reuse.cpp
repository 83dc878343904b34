// SPDX-License-Identifier: Apache-2.0
// When a partition's local folder is reused, and when it is rebuilt.
#include "stored_history.hpp"

#include <weir/runtime/state/state_load.hpp>

#include <sys/resource.h>

#include <csignal>
#include <filesystem>
#include <fstream>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

namespace fs = std::filesystem;

struct local_folder : stored_history<store_in<in_sqlite>> {
  /// Does what a new process does, and checks the state. Returns the bytes that it has read from the store.
  expected<std::uint64_t> restart(std::size_t max_steps = SIZE_MAX) {
    const auto local = std::make_shared<region_state>(state_plan{store->layout()},
                                                      must(rocksdb_in(folder).open({folder, "r", 4U << 20U})));
    auto outcome = load(local, max_steps);
    if (!outcome && outcome.error().code == errc::client_failed) // A region would reset.
      outcome = load(local, max_steps);
    local->close();
    return outcome;
  }

  expected<std::uint64_t> load(const std::shared_ptr<region_state>& local, std::size_t max_steps) {
    const auto held = take();
    const auto lease = local->lease(source);
    state_load loading{local, {{lease, held.runs, held.complete}}, small};
    std::uint64_t bytes = 0;
    for (bool is_finished = false; !is_finished; --max_steps) {
      if (max_steps == 0)
        return bytes;
      const auto made = loading.step(*store);
      if (!made)
        return fail(made.error());
      bytes += made->read_bytes;
      is_finished = made->is_finished;
    }
    state_texts found;
    return visit_entries(pages_of(*lease), {"", "\xff"},
                         [&](const entry_view& entry) {
                           const auto next = as_stored_state("", source, entry).value();
                           return found.emplace(next.key.value_or(""), next.bytes).second;
                         })
        .map([&] {
          BOOST_REQUIRE(found == state);
          return bytes;
        });
  }

  std::uint64_t stored_bytes() {
    std::uint64_t bytes = 0;
    for (const auto& run : take().runs)
      bytes += run.bytes;
    return bytes;
  }

  [[nodiscard]] fs::path instance() const { return fs::path{folder} / "r" / "t-0.weir-state"; }

  std::string folder = files.path() + "/state";
};

/// Makes writes to files fail beyond a size, as a full disk does.
struct file_size_limit {
  explicit file_size_limit(rlim_t bytes) : handler{std::signal(SIGXFSZ, SIG_IGN)} {
    getrlimit(RLIMIT_FSIZE, &before);
    const rlimit limited{bytes, before.rlim_max};
    setrlimit(RLIMIT_FSIZE, &limited);
  }

  file_size_limit(const file_size_limit&) = delete;
  file_size_limit& operator=(const file_size_limit&) = delete;

  ~file_size_limit() {
    setrlimit(RLIMIT_FSIZE, &before);
    std::ignore = std::signal(SIGXFSZ, handler);
  }

  void (*handler)(int);
  rlimit before{};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(local_reuse, local_folder)

BOOST_AUTO_TEST_CASE(a_restart_reads_only_what_the_folder_lacks_also_from_merged_deltas) {
  write_some(300);
  const auto all = must(restart());
  BOOST_TEST(all == stored_bytes());
  BOOST_TEST(must(restart()) == 0U);
  for (int round = 0; round < 12; ++round) {
    write_some(2);
    if (round == 1)
      BOOST_TEST(must(restart()) == stored_bytes() - all);
  }
  must(finish_upkeep(*store, {{source, owner}}, small));
  BOOST_TEST(take().runs.size() <= 6U);
  BOOST_TEST(must(restart()) < all / 4);
}

BOOST_AUTO_TEST_CASE(a_restore_that_is_cut_short_goes_on_where_it_was) {
  for (int round = 0; round < 8; ++round)
    write_some(200);
  must(finish_upkeep(*store, {{source, owner}}, small));
  const auto first = must(restart(2));
  BOOST_TEST((first > 0 && first < take().runs.front().bytes));
  BOOST_TEST(first + must(restart()) == stored_bytes());
}

BOOST_AUTO_TEST_CASE(a_folder_that_is_behind_a_snapshot_or_of_another_history_is_rebuilt) {
  write_some(200);
  must(restart());
  for (int round = 0; round < 8; ++round)
    write_some(200);
  must(finish_upkeep(*store, {{source, owner}}, small));
  BOOST_TEST(must(restart()) == stored_bytes());

  const auto kept = must(store->list()).at(source).at(1);
  must(store->rewind({{source, {kept.number}}}, {}));
  state = states.at(static_cast<std::size_t>(kept.next.value));
  take();
  write_some(5); // The store is now as deep as the folder.
  BOOST_TEST(must(restart()) == stored_bytes());
}

BOOST_AUTO_TEST_CASE(each_file_of_the_folder_may_be_missing_cut_or_damaged) {
  for (int round = 0; round < 2; ++round) {
    write_some(200);
    must(restart());
  }
  const auto intact = files.path() + "/intact";
  fs::copy(instance(), intact);
  const std::array<void (*)(const fs::path&), 3> harms{
      [](const fs::path& file) { fs::remove(file); },
      [](const fs::path& file) { fs::resize_file(file, fs::file_size(file) * 3 / 4); },
      [](const fs::path& file) {
        std::fstream{file}.seekp(static_cast<std::streamoff>(fs::file_size(file) / 3)) << "damage";
      }};
  for (const auto& file : fs::directory_iterator{intact}) {
    for (const auto harm : harms) {
      fs::remove_all(instance());
      fs::copy(intact, instance());
      harm(instance() / file.path().filename());
      BOOST_TEST(succeeds(restart()), file.path());
    }
  }
}

BOOST_AUTO_TEST_CASE(a_damaged_part_of_a_snapshot_is_refused) {
  for (int round = 0; round < 8; ++round)
    write_some(200);
  must(finish_upkeep(*store, {{source, owner}}, small));
  must(connect())->run("UPDATE weir_chunks SET record = substr(record, 2) WHERE number = 5", {});
  BOOST_TEST(fails_with(restart(), errc::unreadable_data, "the checksum of chunk 5"));
  must(connect())->run("DELETE FROM weir_chunks WHERE number = 5", {});
  BOOST_TEST(fails_with(restart(), errc::unreadable_data, "is missing"));
}

BOOST_AUTO_TEST_CASE(a_full_disk_fails_the_write_and_the_folder_is_rebuilt_once_there_is_room) {
  write_some(200);
  const auto local =
      std::make_shared<region_state>(state_plan{}, must(rocksdb_in(folder).open({folder, "r", 1U << 20U})));
  must(load(local, SIZE_MAX));
  const auto held = take();
  const auto lease = local->lease(source);
  must(lease->open(held.runs, {}));
  {
    const file_size_limit full{20'000};
    std::string noise(100'000, 'x');
    expected<void> outcome;
    for (int round = 0; outcome && round < 1000; ++round) {
      std::ranges::generate(noise, [this] { return static_cast<char>(random()); });
      outcome = lease->apply(held.complete.value(), changes_of({{std::to_string(round), noise}}));
    }
    BOOST_TEST(fails_with(outcome, errc::client_failed, "the local state of t[0] has failed"));
  }
  BOOST_TEST(must(load(local, SIZE_MAX)) == stored_bytes());
  local->close();
}

BOOST_AUTO_TEST_CASE(a_released_partition_is_kept_for_a_while_and_an_old_lease_reads_nothing) {
  write_some(200);
  const auto local = std::make_shared<region_state>(state_plan{}, make_memory_factory());
  const auto old = local->lease(source);
  const auto all = must(load(local, SIZE_MAX));
  BOOST_TEST(fails_with(old->scan({"", "\xff"}, 1), errc::try_later, "another poller or epoch"));
  for (instant now; const auto wait : {region_state::retention - 1min, region_state::retention}) {
    local->lease(source)->set_status(local_state::status::released);
    local->expire(now);
    local->expire(now += wait);
    BOOST_TEST(must(load(local, SIZE_MAX)) == (wait < region_state::retention ? 0 : all));
  }
}

BOOST_AUTO_TEST_SUITE_END()
