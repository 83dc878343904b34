// SPDX-License-Identifier: Apache-2.0

#include "support/totals_fixture.hpp"

#include <weir/actors/observable.hpp>
#include <weir/testing/rig.hpp>
#include <weir/weir.hpp>

#include <spdlog/logger.h>

#include <malloc.h>

#include <filesystem>

using namespace weir;
using namespace weir::test;

namespace {

std::ptrdiff_t entries_in(const char* folder) {
  return std::distance(std::filesystem::directory_iterator{folder}, {});
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(embedding, fixture)

BOOST_AUTO_TEST_CASE(one_call_feeds_an_actor) {
  const sink receiver{system};
  testing::feed<std::string, std::string>(system, receiver.handle(), {{"ann", "tea"}, {"bo", std::nullopt}});
  const auto last = receiver.deliveries().back().records.back();
  BOOST_CHECK(receiver.count() == 2 && last.key == "bo" && !last.value);
}

BOOST_AUTO_TEST_CASE(a_rig_fails_a_batch_rebalances_and_shows_what_would_be_committed) {
  const sink receiver{system};
  const listener events{system};
  testing::rig<std::string, std::string> rig{
      system, receiver.handle(), {.partitions = 2, .consumer = {.logger = log.logger()}, .listener = events.handle()}};
  rig.feed({{.value = "a", .partition = 1}});
  rig.fail_next_batch();
  rig.feed({{.value = "b", .partition = 1}});
  rig.rebalance();
  rig.feed({{.value = "c", .partition = 1}});
  CHECK_SAME(receiver.seen(1), (offsets{0, 1, 1, 2}));
  BOOST_TEST(events.events() == "assigned 0 1, revoked 0 1, assigned 0 1");
  BOOST_CHECK(rig.committed(0) == offset{0} && rig.committed(1) == offset{3});
}

BOOST_AUTO_TEST_CASE(a_rig_says_why_records_are_not_acknowledged) {
  const sink receiver{system, reaction::refuse};
  testing::rig<std::string, std::string> rig{
      system, receiver.handle(), {.consumer = {.logger = log.logger()}, .timeout = 3s}};
  const auto names_cause = [](const std::runtime_error& problem) {
    return contains(problem.what(), "input[0] is retrying at offset 0") && contains(problem.what(), "the sink refuses");
  };
  BOOST_CHECK_EXCEPTION(rig.feed({{"k", "v"}}), std::runtime_error, names_cause);
  BOOST_CHECK(rig.committed() == offset{0});
}

BOOST_AUTO_TEST_CASE(a_rig_checkpoints_and_resets_a_region) {
  const region graph{{.reset_backoff = 1ms}};
  graph.input<std::string, std::int64_t>().per_key<std::int64_t>({"totals"}, add_up).to_topic("sums");
  testing::rig<std::string, std::int64_t> rig{system, graph, {.consumer = {.logger = log.logger()}}};
  rig.feed({{"ann", 2}, {"bo", 3}});
  BOOST_CHECK(rig.committed() == offset{0});
  rig.checkpoint();
  rig.feed({{"ann", 5}});
  BOOST_CHECK(rig.committed() == offset{2} && rig.states<std::int64_t>("totals") == (totals{{"ann", 2}, {"bo", 3}}));
  rig.reset();
  offsets sums;
  for (const auto& next : rig.written<std::string, std::int64_t>("sums"))
    sums.push_back(*next.value);
  CHECK_SAME(sums, (offsets{2, 3, 7, 7}));
  rig.fail_next_batch();
  rig.feed({{"bo", 1}});
  BOOST_TEST(rig.consumer().status().counters.resets == 2U);
  rig.rebalance();
  rig.feed({{"bo", 10}});
  rig.checkpoint();
  BOOST_CHECK(rig.states<std::int64_t>("totals") == (totals{{"ann", 7}, {"bo", 14}}));
}

BOOST_AUTO_TEST_CASE(a_forgotten_state_is_gone_from_the_store_and_leaves_the_others_alone) {
  const region graph{{.key_groups = 1, .reset_backoff = 1ms}};
  graph.input<std::string, std::int64_t>().per_key<std::int64_t>(
      {"totals"}, [](const amount& next, std::int64_t& total, amounts& out) {
        total += next.value.value_or(0);
        if (!next.value)
          out.forget_state();
      });
  testing::rig<std::string, std::int64_t> rig{system, graph, {.consumer = {.logger = log.logger()}}};
  rig.feed({{"ann", 1}, {"bo", 2}, {"cy", 3}, {"ann", {}}, {"cy", 4}, {"ann", 5}, {"bo", {}}});
  rig.checkpoint();
  BOOST_CHECK(rig.states<std::int64_t>("totals") == (totals{{"ann", 5}, {"cy", 7}}));
  rig.feed({{"ann", {}}, {"cy", {}}});
  rig.checkpoint();
  rig.reset();
  rig.feed({{"cy", 8}});
  rig.checkpoint();
  BOOST_CHECK(rig.states<std::int64_t>("totals") == (totals{{"cy", 8}}));
}

BOOST_AUTO_TEST_CASE(consumers_in_one_actor_system_and_in_another_do_not_interfere) {
  make_topic(2, 50);
  const sink blocked{system, reaction::hold};
  const auto first = spawn(blocked);
  options.group_id = unique_name("group");
  const sink beside{system};
  const auto second = spawn(beside);
  {
    fixture other;
    other.options.topics = {topic};
    const sink apart{other.system};
    const auto third = other.spawn(apart);
    AWAIT(apart.count() == 100U && beside.count() == 100U);
    must(third.apply(pause_request{}));
    kafka.fill(topic, 2, 10);
    AWAIT(beside.count() == 120U);
    BOOST_TEST(apart.count() == 100U);
    must(third.stop());
  }
  kafka.fill(topic, 2, 10);
  AWAIT(is_done_at(second, {70, 70}));
  BOOST_TEST(is_done_at(first, {0, 0}));
  must(second.stop());
  blocked.open();
  AWAIT(is_done_at(first, {70, 70}));
}

BOOST_AUTO_TEST_CASE(starting_and_stopping_many_times_leaks_no_thread_descriptor_or_memory) {
  make_topic(1, 1);
  options.partitions = {0};
  options.logger->set_level(spdlog::level::warn);
  options.properties["fetch.wait.max.ms"] = "1";
  const auto cycle = [this](int times) {
    std::vector<std::future<void>> threads;
    while (threads.size() < 10)
      threads.push_back(std::async(std::launch::async, [own = options, times, this]() mutable {
        own.group_id += std::to_string(std::hash<std::thread::id>{}(std::this_thread::get_id()));
        own.until_end = true;
        for (int i = 0; i < times / 10; ++i) {
          own.replay = unique_name("replay");
          const auto running = must(spawn_consumer<std::string, std::string>(system, own));
          running.for_each([](const text_record& /*next*/) {});
          must(running.wait());
        }
      }));
    for (auto& next : threads)
      next.get();
  };
  const auto threads = entries_in("/proc/self/task");
  const auto descriptors = entries_in("/proc/self/fd");
  const auto is_back = [&] {
    return entries_in("/proc/self/task") <= threads && entries_in("/proc/self/fd") <= descriptors;
  };
  cycle(50);
  AWAIT(is_back());
  const auto bytes = mallinfo2().uordblks; // Under AddressSanitizer it is 0, and that looks for leaks itself.
  cycle(1000);
  AWAIT(is_back());
  BOOST_TEST(eventually([&] { return mallinfo2().uordblks < bytes + 100'000; }, 5s), mallinfo2().uordblks - bytes);
}

#if __has_include(<caf/flow/observable.hpp>)

namespace {

/// Asks for records only when the test does.
class counted_observer final : public caf::flow::observer_impl_base<text_record> {
public:
  counted_observer(caf::flow::coordinator* parent, std::atomic<int>& seen) : parent_{parent}, seen_{&seen} {}
  caf::flow::coordinator* parent() const noexcept override { return parent_; }
  void on_subscribe(caf::flow::subscription given) override { demand = std::move(given); }
  void on_next(const text_record& /*next*/) override { ++*seen_; }
  void on_complete() override { demand.release_later(); }
  void on_error(const caf::error& /*reason*/) override { demand.release_later(); }

  caf::flow::subscription demand;

private:
  caf::flow::coordinator* parent_;
  std::atomic<int>* seen_;
};

} // namespace

BOOST_AUTO_TEST_CASE(a_flow_gets_all_records_in_order_and_ends_with_its_consumer) {
  make_topic(1, 2000);
  options.until_end = true;
  const auto running = must(try_spawn());
  offsets seen;
  std::atomic<bool> is_complete = false;
  system.spawn([&](caf::event_based_actor* self) {
    observe(self, running)
        .map([](const text_record& next) { return next.offset.value; })
        .do_on_complete([&] { is_complete = true; })
        .for_each([&](std::int64_t at) { seen.push_back(at); });
  });
  must(running.wait());
  AWAIT(is_complete.load());
  CHECK_SAME(seen, range(0, 2000));
  CHECK_SAME(committed(), offsets{2000});
}

BOOST_AUTO_TEST_CASE(the_demand_of_a_flow_is_its_credit_and_a_cancel_gives_the_rest_back) {
  make_topic(1, 100);
  use_batches_of(10);
  const auto running = must(try_spawn());
  std::atomic<int> seen = 0;
  const auto reading = system.spawn([&](caf::event_based_actor* self) -> caf::behavior {
    const auto observer = self->add_child(std::in_place_type<counted_observer>, seen);
    observe(self, running).subscribe(observer->as_observer());
    return {[self, observer](std::int32_t more) {
      if (more > 0) {
        observer->demand.request(static_cast<std::size_t>(more));
      } else {
        observer->demand.cancel();
        self->quit();
      }
    }};
  });
  detail::seam::send_anonymously(reading, 25);
  AWAIT(seen == 25 && is_done_at(running, {20}));
  BOOST_TEST(holds_for(300ms, [&] { return seen == 25 && is_done_at(running, {20}); }));
  detail::seam::send_anonymously(reading, 0);
  AWAIT(all_in_state(running, partition_state::no_receiver));
  const sink successor{system};
  running.deliver_to(successor.handle());
  AWAIT(is_done_at(running, {100}));
  CHECK_SAME(successor.seen(), range(25, 100));
}

#endif

BOOST_AUTO_TEST_SUITE_END()
