// SPDX-License-Identifier: Apache-2.0
// A RocksDB instance whose flushes do not keep up.
#include "support/checks.hpp"
#include "support/scratch_dir.hpp"

#include <weir/config/region_options.hpp>
#include <weir/runtime/state/state_backend.hpp>

#include <rocksdb/env.h>

#include <future>

using namespace weir;
using namespace weir::test;

BOOST_AUTO_TEST_SUITE(write_stalls)

BOOST_AUTO_TEST_CASE(rocksdb_declines_a_write_that_would_wait_for_a_flush) {
  const scratch_dir files;
  const auto factory = must(rocksdb_in(files.path()).open({files.path(), "r", 1U << 20U}));
  auto backend = must(factory->open({"t", 0}));
  std::string entries;
  detail::append_entry(entries, {"key", std::string(100'000, 'v')});
  int written = 0;
  {
    using signal = std::shared_future<void>;
    std::promise<void> release; // Its end lets the threads for flushes go on.
    const signal released = release.get_future();
    const auto hold = [](void* given) {
      std::unique_ptr<signal> {
        static_cast<signal*>(given)
      } -> wait();
    };
    auto& threads = *rocksdb::Env::Default();
    for (int count = threads.GetBackgroundThreads(rocksdb::Env::HIGH); count > 0; --count)
      threads.Schedule(hold, std::make_unique<signal>(released).release(), rocksdb::Env::HIGH);
    while (written < 100 && must(backend->try_write(entries, std::to_string(written + 1))))
      ++written;
  }
  BOOST_TEST(written < 100);
  backend.reset();
  BOOST_TEST(must(must(factory->open({"t", 0}))->position()) == std::to_string(written));
}

BOOST_AUTO_TEST_SUITE_END()
