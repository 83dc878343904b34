// SPDX-License-Identifier: Apache-2.0
// Destroying a handle waits for the functions that it was given, and none is called afterwards.
#include "support/other_node.hpp"
#include "support/totals_fixture.hpp"

#include <weir/weir.hpp>

#include <caf/scoped_actor.hpp>

using namespace weir;
using namespace weir::test;

namespace {

using text = std::string;

/// Stands for what a function captures. It keeps the function busy while the handle is destroyed.
class captures {
public:
  /// The function's body.
  void use() {
    ++running_;
    ++calls_;
    eventually([this] { return is_released_.load(); });
    --running_;
  }

  /// Destroys the handle during a call, and returns how many calls had begun by the time that it was gone.
  int drop_during_call(auto handle) {
    AWAIT(running_ > 0);
    auto dropped = std::async(std::launch::async, [&] {
      std::ignore = decltype(handle){std::move(handle)};
      return std::pair{running_.load(), calls_.load()};
    });
    BOOST_CHECK(dropped.wait_for(300ms) == std::future_status::timeout);
    is_released_ = true;
    const auto [running, begun] = dropped.get();
    BOOST_TEST(running == 0);
    return begun;
  }

  [[nodiscard]] int calls() const { return calls_; }

private:
  std::atomic<int> running_ = 0;
  std::atomic<int> calls_ = 0;
  std::atomic<bool> is_released_ = false;
};

struct dropping_fixture : totals_fixture {
  dropping_fixture() { feed(40); }

  /// The records that the group has committed.
  [[nodiscard]] std::int64_t done() const {
    const auto all = committed();
    return std::transform_reduce(all.begin(), all.end(), std::int64_t{0}, std::plus{},
                                 [](std::int64_t next) { return std::max<std::int64_t>(next, 0); });
  }

  [[nodiscard]] auto handler() const {
    return [own = held](const text_record&) { own->use(); };
  }

  std::shared_ptr<captures> held = std::make_shared<captures>();
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(dropped_handles, dropping_fixture)

BOOST_AUTO_TEST_CASE(a_consumer_finishes_the_batches_in_flight_and_commits_them) {
  auto source = must(try_spawn());
  source.for_each(handler());
  const auto calls = held->drop_during_call(std::move(source));
  BOOST_TEST(done() == calls);
}

BOOST_AUTO_TEST_CASE(a_consumer_waits_for_a_function_that_outlasts_its_stop) {
  auto source = must(try_spawn());
  source.for_each(handler());
  AWAIT(held->calls() == 1);
  BOOST_CHECK(!source.stop(50ms));
  const auto calls = held->drop_during_call(std::move(source));
  BOOST_TEST(calls == 1);
  AWAIT(held.use_count() == 1);
  BOOST_TEST(held->calls() == 1);
  BOOST_TEST(done() == 0);
}

BOOST_AUTO_TEST_CASE(a_function_may_destroy_its_own_consumer) {
  std::optional<text_consumer> source{must(try_spawn())};
  std::atomic<bool> is_attached = false;
  const auto calls = std::make_shared<std::atomic<int>>();
  source->for_each([&source, &is_attached, calls](const text_record&) {
    eventually([&] { return is_attached.load(); });
    ++*calls;
    source.reset();
  });
  is_attached = true;
  AWAIT(calls.use_count() == 1);
  BOOST_TEST(*calls == 1);
  BOOST_TEST(done() == 1);
}

BOOST_AUTO_TEST_CASE(a_consumer_waits_for_its_listener) {
  options.on_assignment = [own = held](const assignment_event&) { own->use(); };
  const sink receiver{system};
  auto source = spawn(receiver);
  options.on_assignment = {};
  const auto calls = held->drop_during_call(std::move(source));
  AWAIT(held.use_count() == 1);
  BOOST_TEST(held->calls() == calls);
}

BOOST_AUTO_TEST_CASE(an_actor_runs_no_interceptor_or_decoder_of_a_consumer_that_is_gone) {
  for (const bool intercepts : {true, false}) {
    held = std::make_shared<captures>();
    auto own = options;
    own.group_id = options.group_id = unique_name("group");
    codecs<text, text> decoders;
    if (intercepts)
      own.interceptors = {[used = held](text_record&) { return used->use(), true; }};
    else
      decoders.value = [used = held](std::string_view, text&) { return used->use(), expected<void>{}; };
    const sink receiver{system};
    auto source = must(spawn_consumer<text, text>(system, own, decoders));
    source.deliver_to(receiver.handle());
    const auto control = source.actor();
    const auto calls = held->drop_during_call(std::move(source));
    BOOST_TEST(calls == 1);
    caf::scoped_actor {
      system
    } -> wait_for(control);
    BOOST_TEST(held->calls() == 1);
    BOOST_TEST(done() == 1);
  }
}

BOOST_AUTO_TEST_CASE(a_pool_finishes_only_the_record_in_hand) {
  const auto source = must(try_spawn());
  auto workers = must(spawn_pool<text, text>(system, {.workers = 1, .logger = log.logger()}, handler()));
  workers.read(source);
  const auto calls = held->drop_during_call(std::move(workers));
  BOOST_TEST(calls == 1);
  std::ignore = source.stop();
  BOOST_TEST(held->calls() == 1);
  BOOST_TEST(done() <= 1);
}

BOOST_AUTO_TEST_CASE(a_worker_node_finishes_only_the_record_in_hand) {
  other_node node;
  other_node guest;
  const auto workers = must(spawn_pool<text, text>(node.system, {.workers = 0, .logger = log.logger()}, handler()));
  const auto source = must(spawn_consumer<text, text>(node.system, options));
  workers.read(source);
  const join_options joining{
      .address = std::to_string(must(workers.listen("0"))), .workers = 1, .logger = log.logger()};
  BOOST_TEST(held->drop_during_call(join_pool<text, text>(guest.system, joining, handler())) == 1);
  std::ignore = source.stop(100ms);
  BOOST_TEST(held->calls() == 1);
  BOOST_TEST(done() <= 1);
}

BOOST_AUTO_TEST_CASE(a_resequencer_waits_for_its_function) {
  const auto source = must(try_spawn());
  auto sorter =
      must(spawn_resequencer<text, text>(system, {.logger = log.logger()}, [own = held](const text_record& next) {
        own->use();
        return next.offset.value;
      }));
  sorter.read(source);
  const auto calls = held->drop_during_call(std::move(sorter));
  AWAIT(held.use_count() == 1);
  BOOST_TEST(held->calls() == calls);
  std::ignore = source.stop();
  BOOST_TEST(done() == 0);
}

BOOST_AUTO_TEST_CASE(a_region_waits_for_a_stage_that_outlasts_its_stop) {
  auto source = must(try_totals([own = held](const amount&, std::int64_t&) { own->use(); }));
  AWAIT(held->calls() == 1);
  BOOST_CHECK(!source.stop(50ms));
  const auto calls = held->drop_during_call(std::move(source));
  BOOST_TEST(calls == 1);
  AWAIT(held.use_count() == 1);
  BOOST_TEST(held->calls() == 1);
}

BOOST_AUTO_TEST_CASE(a_region_takes_its_last_checkpoint) {
  settings.checkpoint_period = 1h;
  const auto calls =
      held->drop_during_call(must(try_totals([own = held](const amount&, std::int64_t&) { own->use(); })));
  BOOST_TEST(checkpointed() == calls);
}

BOOST_AUTO_TEST_CASE(a_producer_calls_the_handler_of_each_set_first) {
  auto target = must(spawn_producer(system, {.brokers = kafka.address(), .topic = topic, .logger = log.logger()}));
  for (int i = 0; i < 10; ++i)
    target.submit(std::move(record_set{}.add(outgoing<text, text>{.value = "a"})),
                  [own = held](const auto&) { own->use(); });
  const auto calls = held->drop_during_call(std::move(target));
  BOOST_TEST(calls == 10);
}

BOOST_AUTO_TEST_SUITE_END()
