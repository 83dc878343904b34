// SPDX-License-Identifier: Apache-2.0
// What a task reads and keeps of its state.
#include "support/checks.hpp"
#include "support/counted_checkpoint.hpp"

#include <weir/actors/detail/state_table.hpp>

#include <random>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

template <class State>
struct lone_task {
  explicit lone_task(std::size_t memory = 1U << 20U) {
    table.restore({.is_whole = true, .memory = memory, .checkpoints = {{source, stored}}, .stage = stage_id{1}});
  }

  void use(const std::string& key, const std::function<void(State&)>& handle, handled outcome = handled::keeps_state) {
    table.at(source).use(key, [&](State& state) {
      handle(state);
      return outcome;
    });
  }

  void checkpoint() {
    const auto captured = table.capture();
    for (const auto& [partition, changes] : captured.value())
      must(stored->entries->write(changes->bytes(), ""));
    table.shrink();
    ++stored->checkpoints;
  }

  topic_partition source{"t", 0};
  std::shared_ptr<counted_checkpoint> stored = std::make_shared<counted_checkpoint>();
  state_table<State> table{schema_of<std::string>(stage<State>{"s"}, stage_scope::key),
                           std::make_shared<copy_allowance::element_type>()};
};

using number_map = state_map<int, int>;

} // namespace

BOOST_AUTO_TEST_SUITE(task_state)

BOOST_AUTO_TEST_CASE(a_scan_from_the_start_does_not_walk_over_earlier_deletions) {
  for (const bool erases_at_once : {true, false}) {
    lone_task<number_map> task;
    for (int time = 0; time < 500; ++time)
      task.use("k", [time](number_map& times) { times.put(time, 0); });
    task.checkpoint();
    for (int time = 0; time < 400; ++time) {
      task.use("k", [&](number_map& times) {
        times.scan(INT32_MIN, time + 1, [&](int key, int) { std::ignore = erases_at_once && times.erase(key); });
        BOOST_REQUIRE(times.erase(time) != erases_at_once);
      });
    }
    BOOST_TEST(task.stored->scanned == 400U);
  }
}

BOOST_AUTO_TEST_CASE(a_map_shows_each_element_whatever_its_scans_have_put_and_erased) {
  for (std::uint32_t seed = 0; seed < 30; ++seed) {
    std::mt19937 random{seed};
    const auto below = [&random](unsigned end) { return static_cast<int>(random() % end); };
    lone_task<number_map> task;
    std::set<int> kept;
    for (int step = 0; step < 200; ++step) {
      auto model = kept;
      const auto change = [&](number_map& elements) {
        const auto put = [&](int key) {
          elements.put(key, 0);
          model.insert(key);
        };
        for (int count = below(3); count > 0; --count)
          put(below(20));
        const auto from = below(2) * below(20);
        elements.scan(from, below(25), [&](int key, int) {
          BOOST_REQUIRE(below(4) == 0 || elements.erase(key) == (model.erase(key) > 0));
          if (below(4) == 0)
            put(below(20));
          return below(8) > 0;
        });
      };
      const bool is_done = below(8) > 0;
      task.use("k", change, is_done ? handled::keeps_state : handled::not_done);
      kept = is_done ? model : kept;
      if (below(10) == 0)
        task.checkpoint();
      std::set<int> found;
      const auto list = [&](number_map& elements) { elements.for_each([&](int key, int) { found.insert(key); }); };
      task.use("k", list, handled::not_done);
      BOOST_REQUIRE_MESSAGE(found == kept, "seed " << seed);
    }
  }
}

BOOST_AUTO_TEST_CASE(a_few_busy_states_stay_although_each_is_larger_than_the_memory) {
  lone_task<std::string> task{10'000};
  const auto use_in_turn = [&task](int round) {
    task.use(std::to_string(round % 3), [](std::string& text) { text.resize(20'000); });
    const bool is_full = task.table.is_full();
    task.checkpoint();
    return is_full;
  };
  for (int round = 0; round < 30; ++round)
    BOOST_TEST(!use_in_turn(round));
  BOOST_TEST(task.stored->gets == 3U);
  for (std::size_t idle = 0; idle < max_kept_states; ++idle)
    task.checkpoint();
  BOOST_TEST(task.table.at(task.source).bytes() == 0U);

  for (std::size_t key = 0; key < 50; ++key)
    task.use(std::to_string(key), [key](std::string& text) { text.resize(20'000 + key); });
  task.checkpoint();
  BOOST_TEST(task.table.at(task.source).bytes() / 60'000 == max_kept_states);
}

BOOST_AUTO_TEST_CASE(a_cache_gives_back_the_room_of_the_states_that_it_drops) {
  lone_task<std::int64_t> task{10'000};
  for (int round = 0; round < 2; ++round) {
    for (int key = 0; key < 1000; ++key)
      task.use(std::to_string(key), [round](std::int64_t& count) { BOOST_REQUIRE(count++ == round); });
    task.checkpoint();
    BOOST_TEST(task.table.at(task.source).capacity() < 100U);
  }
}

BOOST_AUTO_TEST_SUITE_END()
