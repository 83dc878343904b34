// SPDX-License-Identifier: Apache-2.0
// The queue of timers and the cache of a range, each against a container of the standard library.
#include "support/checks.hpp"
#include "support/counted_checkpoint.hpp"

#include <weir/actors/detail/timed/stage_state.hpp>

#include <random>

using namespace weir;
using namespace weir::test;

namespace {

/// A capture reaches the checkpoint some time later, or is lost in a reset. `Model` is what the checkpoint should hold.
template <class Model>
struct modelled_task {
  explicit modelled_task(std::uint32_t seed) : random{seed} { context.schema.id = detail::stage_id{1}; }

  int below(int end) { return static_cast<int>(random() % static_cast<unsigned>(end)); }

  void note_capture(detail::shared_entries changes) { pending = {std::move(changes), live}; }

  void complete() {
    if (!pending.first)
      return;
    must(stored->entries->write(pending.first->bytes(), ""));
    ++stored->checkpoints;
    growth += pending.first->growth;
    completed = std::exchange(pending, {}).second;
    const auto all = must(stored->entries->scan({"", "\xff"}, SIZE_MAX));
    std::size_t bytes = 0;
    for (std::size_t index = 0; index < all.size(); ++index)
      bytes += all[index].live_bytes();
    BOOST_REQUIRE(std::cmp_equal(growth, bytes));
    BOOST_REQUIRE(all.empty() == completed.empty());
  }

  void reset() {
    pending = {};
    live = completed;
  }

  std::mt19937 random;
  detail::task_context context{detail::schema_of<std::string>(stage<std::string>{"s"}, detail::stage_scope::key)};
  std::shared_ptr<counted_checkpoint> stored = std::make_shared<counted_checkpoint>();
  Model live;
  Model completed;
  std::pair<detail::shared_entries, Model> pending;
  std::int64_t growth = 0;
};

using timer_set = std::set<std::pair<detail::event_time, std::optional<std::string>>>;

/// Takes timers until one is set, which must be the model's first.
void pop_and_compare(detail::timer_queue& queue, timer_set& model) {
  for (auto at = queue.next(); at != detail::end_of_time; at = queue.next()) {
    if (std::optional<std::string_view> key; queue.pop(key)) {
      BOOST_REQUIRE(!model.empty() && at == model.begin()->first && key == model.begin()->second);
      model.erase(model.begin());
      return;
    }
  }
  BOOST_REQUIRE(model.empty());
}

/// A handler that is not done changes only a state that did not exist, because others are not always taken back.
void use_and_compare(detail::value_cache<std::string>& cache, std::map<std::string, std::string>& model,
                     const std::string& key, detail::handled outcome) {
  using detail::handled;
  cache.use(key, [&](std::string& state, bool exists) {
    BOOST_REQUIRE(exists == model.contains(key) && state == (exists ? model.at(key) : ""));
    state += outcome == handled::not_done && exists ? "" : "u";
    return outcome;
  });
  if (outcome == handled::keeps_state)
    model[key] += 'u';
  else if (outcome == handled::forgets_state)
    model.erase(key);
}

} // namespace

BOOST_AUTO_TEST_SUITE(timed_stored_forms)

BOOST_AUTO_TEST_CASE(a_timer_queue_gives_what_a_set_does_across_captures_and_resets) {
  using namespace std::string_literals;
  const std::array<std::optional<std::string>, 6> keys{std::nullopt, "", "\0"s, "a", "a\0"s, "\xff"};
  for (std::uint32_t seed = 0; seed < 24; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    modelled_task<timer_set> task{seed};
    auto queue = std::make_unique<detail::timer_queue>(task.context, task.stored, 0);
    const int times = seed % 4 == 0 ? 200 : 6; // The greater number fills several pages.
    const auto change = [&](bool is_set) {
      const timer_set::value_type next{task.below(times) - 3, keys.at(task.random() % keys.size())};
      queue->change(next.first, next.second, is_set);
      task.live.erase(next);
      if (is_set)
        task.live.insert(next);
    };
    for (int count = 0; count < 5 * times; ++count)
      change(true);
    for (int step = 0; step < 500; ++step) {
      if (const auto choice = step == 0 ? 17 : task.below(20); choice < 9) {
        change(choice < 6);
      } else if (choice < 16) {
        pop_and_compare(*queue, task.live);
      } else if (choice == 16) {
        task.complete();
      } else if (choice < 19) {
        task.complete();
        task.note_capture(queue->capture());
        BOOST_REQUIRE(queue->stored() == task.live.size());
      } else {
        task.reset();
        queue = std::make_unique<detail::timer_queue>(task.context, task.stored, 0);
      }
      if (step == 0)
        task.complete();
    }
    while (!task.live.empty())
      pop_and_compare(*queue, task.live);
    pop_and_compare(*queue, task.live);
    task.complete();
    task.note_capture(queue->capture());
    task.complete();
  }
}

BOOST_AUTO_TEST_CASE(a_cache_of_a_range_gives_what_a_map_does_across_captures_shrinking_and_resets) {
  using cache_type = detail::value_cache<std::string>;
  for (std::uint32_t seed = 0; seed < 24; ++seed) {
    BOOST_TEST_INFO_SCOPE("seed " << seed);
    modelled_task<std::map<std::string, std::string>> task{seed};
    const auto open = [&task] {
      return std::make_unique<cache_type>(task.context, task.stored,
                                          std::make_shared<detail::copy_allowance::element_type>(),
                                          detail::entry_range{"k", "l"});
    };
    auto cache = open();
    for (int step = 0; step < 600; ++step) {
      const auto key = 'k' + std::to_string(task.below(seed % 2 == 0 ? 4 : 30));
      const auto known = task.live.contains(key) ? std::optional{task.live.at(key)} : std::nullopt;
      if (const auto choice = task.below(24); choice < 5) {
        const auto* found = cache->find(key);
        BOOST_REQUIRE(found ? known == *found : !known);
      } else if (choice < 9) {
        BOOST_REQUIRE((cache->change(key) += 'c') == (task.live[key] += 'c'));
      } else if (choice < 14) {
        BOOST_REQUIRE(cache->take(key) == known.value_or(""));
        task.live.erase(key);
      } else if (choice < 20) {
        use_and_compare(*cache, task.live, key, static_cast<detail::handled>(choice % 3));
      } else if (choice == 20) {
        task.complete();
      } else if (choice < 23) {
        task.complete();
        task.note_capture(cache->capture());
        const auto wanted = cache->bytes() * (task.random() % 5) / 4;
        cache->shrink_to(wanted, SIZE_MAX);
        BOOST_REQUIRE(cache->bytes() <= wanted);
      } else {
        task.reset();
        cache = open();
      }
    }
    for (const auto& [key, state] : std::exchange(task.live, {}))
      BOOST_REQUIRE(cache->take(key) == state);
    task.complete();
    task.note_capture(cache->capture());
    task.complete();
  }
}

BOOST_AUTO_TEST_CASE(a_cache_that_has_its_whole_range_reads_nothing_and_stores_no_state_that_came_and_went) {
  const auto stored = std::make_shared<counted_checkpoint>();
  detail::task_context context{detail::schema_of<std::string>(stage<std::string>{"s"}, detail::stage_scope::key)};
  detail::value_cache<std::string> cache{context, stored, nullptr, {"k", "l"}};
  for (int number = 0; number < 100; ++number) {
    const auto key = 'k' + std::to_string(number);
    cache.change(key) = "x";
    BOOST_REQUIRE(cache.take(key) == "x");
  }
  BOOST_TEST(cache.bytes() == 0U);
  BOOST_TEST(cache.capture()->empty());
  BOOST_TEST(stored->gets == 0U);
}

BOOST_AUTO_TEST_SUITE_END()
