// SPDX-License-Identifier: Apache-2.0
// One region: its graphs, its kinds of state, and its commands.
#include "support/totals_fixture.hpp"

#include <weir/actors/region.hpp>

#include <caf/event_based_actor.hpp>

using namespace weir;
using namespace weir::test;

namespace {

void count_one(const amount& /*next*/, std::int64_t& count) {
  ++count;
}

/// Sums, and throws once at each of some values, after it has changed the state.
auto failing_at(std::set<std::int64_t> values) {
  return [left = std::make_shared<std::set<std::int64_t>>(std::move(values)),
          mutex = std::make_shared<std::mutex>()](const amount& next, std::int64_t& total, amounts& out) {
    add_up(next, total, out);
    if (const std::scoped_lock lock{*mutex}; left->erase(*next.value) > 0)
      throw std::runtime_error{"a passing fault"};
  };
}

/// What an actor of the application's sees as a task of a region.
struct diary {
  std::atomic<int> batches_after_barrier = 0;
  std::atomic<int> out_of_place = 0; ///< Records that are not the next since the last reset, and checkpoints elsewhere.
  std::atomic<int> resets = 0;
  std::atomic<std::int64_t> quit_at = -1;
  std::atomic<bool> ignores_drain = false;
};

caf::behavior keep_diary(caf::event_based_actor* self, const std::shared_ptr<diary>& notes) {
  struct state {
    offset_map next;
    std::map<topic_partition, std::int64_t> sums;
    bool is_drained = false;
    std::vector<caf::response_promise> held;
  };
  const auto own = std::make_shared<state>();
  return {[=](const batch<std::string, std::int64_t>& records) {
            notes->batches_after_barrier += own->is_drained ? 1 : 0;
            for (const auto& next : records) {
              notes->out_of_place += std::exchange(own->next[records.source()], next.offset + 1) == next.offset ? 0 : 1;
              own->sums[records.source()] += *next.value;
              if (auto value = *next.value; notes->quit_at.compare_exchange_strong(value, -1))
                self->quit(caf::sec::runtime_error);
            }
          },
          [=](region_drain) {
            own->is_drained = true;
            auto promise = self->make_response_promise();
            if (notes->ignores_drain)
              own->held.push_back(promise);
            else
              promise.deliver(caf::unit);
          },
          [=](const region_checkpoint& wanted) {
            own->is_drained = false;
            saved_states saved;
            for (const auto& [source, at] : wanted.offsets) {
              notes->out_of_place += own->next[source] == at ? 0 : 1;
              saved.states[source] = must(to_bytes(own->sums[source]));
            }
            return saved;
          },
          [=](const region_reset& reset) {
            ++notes->resets;
            own->is_drained = own->is_drained && reset.offsets.empty();
            for (const auto& [source, at] : reset.offsets) {
              own->next[source] = at;
              own->sums[source] =
                  reset.states.contains(source) ? must(from_bytes<std::int64_t>(reset.states.at(source))) : 0;
            }
          }};
}

struct region_fixture : totals_fixture {
  region_consumer spawn_diary() {
    const region graph{settings};
    graph.input<std::string, std::int64_t>().deliver_to("diary",
                                                        [this] { return recorder = system.spawn(keep_diary, notes); });
    return must(spawn_region(system, options, graph));
  }

  void run_to_end(const region& graph) {
    options.until_end = true;
    must(must(spawn_region(system, options, graph)).wait());
  }

  [[nodiscard]] std::int64_t sum() const { return fed * (fed + 1) / 2; }

  std::shared_ptr<diary> notes = std::make_shared<diary>();
  caf::actor recorder;
};

struct sum_and_count {
  std::int64_t sum = 0;
  std::int64_t count = 0;
};

template <class Inspector>
auto inspect(Inspector& f, sum_and_count& x) {
  return f.object(x).fields(f.field("sum", x.sum), f.field("count", x.count));
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(regions, region_fixture)

BOOST_AUTO_TEST_CASE(a_chain_a_fan_out_and_a_diamond_stay_exact_through_failures) {
  feed(3000);
  options.batch_size = 50;
  settings.trigger_count = 200;
  const region graph{settings};
  const auto input = graph.input<std::string, std::int64_t>();
  const auto left = input.per_key<std::int64_t>({.name = "totals", .workers = 3}, failing_at({700, 2100}));
  const auto right = input.transform({"twice"}, [](const amount& next, amounts& out) {
    out.emit(next.key, 1);
    out.emit(next.key, 1);
  });
  right.per_key<std::int64_t>({"chained"}, add_up).per_partition<std::int64_t>({"last"}, count_one);
  left.merge(right).per_partition<std::int64_t>({.name = "joined", .workers = 2}, count_one);
  run_to_end(graph);
  check_exact();
  BOOST_TEST(stored("chained").at("key0") == 500);
  BOOST_TEST(stored("last").at("") == 6000);
  BOOST_TEST(stored("joined").at("") == 9000);
  BOOST_TEST(log.has("of the stage 'totals' failed at the record with offset"));
  CHECK_SAME(committed(), offsets(4, 750));
}

BOOST_AUTO_TEST_CASE(a_restart_with_other_workers_goes_on_from_the_store_and_not_from_the_commit) {
  for (const std::uint32_t workers : {1U, 5U, 2U}) {
    feed(120);
    const region graph{settings};
    graph.input<std::string, std::int64_t>().per_key<std::int64_t>({.name = "totals", .workers = workers}, add_up);
    run_to_end(graph);
    check_exact();
    kafka.commit(options.group_id, {topic, 0}, 3);
  }
}

BOOST_AUTO_TEST_CASE(each_trigger_takes_a_checkpoint) {
  settings.checkpoint_period = 1h;
  settings.trigger_count = 100;
  const auto running = spawn_totals();
  const auto feed_below_count = [&] {
    const auto before = checkpointed();
    feed(8);
    AWAIT(is_done_at(running, offsets(4, fed / 4)));
    BOOST_TEST(checkpointed() == before);
  };
  feed_below_count();
  must(running.apply(checkpoint_request{}));
  BOOST_TEST(checkpointed() == 8);
  feed_below_count();
  BOOST_TEST(running.apply_json(R"({"action":"CHECKPOINT"})").ok);
  BOOST_TEST(checkpointed() == 16);
  feed(100);
  check_exact();
  feed_below_count();
  must(running.stop());
  BOOST_TEST(checkpointed() == 124);
}

BOOST_AUTO_TEST_CASE(only_the_keys_that_changed_are_written) {
  settings.checkpoint_period = 1h;
  const auto running = spawn_totals();
  const auto bytes_after = [&](std::int64_t count) {
    const auto before = running.status().counters.checkpoint_bytes;
    feed(count);
    AWAIT(std::cmp_equal(running.status().counters.acknowledged, fed.load()));
    must(running.commit());
    return running.status().counters.checkpoint_bytes - before;
  };
  const auto all = bytes_after(12);
  const auto one = bytes_after(1);
  BOOST_TEST((one > 0 && one < all / 3));
  BOOST_TEST(bytes_after(0) == 0U);
}

BOOST_AUTO_TEST_CASE(under_load_no_record_follows_the_barrier_and_a_reset_goes_on_at_the_checkpoint) {
  options.batch_size = 5;
  settings.checkpoint_period = 10ms;
  feed(20'000);
  notes->quit_at = 9000;
  const auto running = spawn_diary();
  for (std::int64_t mark = 2000; mark < 20'000; mark += 4000) {
    AWAIT(checkpointed() >= mark);
    std::ignore = running.apply(reset_request{}); // The actor's crash may fail one.
  }
  AWAIT(checkpointed() == fed);
  BOOST_TEST(stored("diary").at("") == sum());
  BOOST_TEST(notes->batches_after_barrier == 0);
  BOOST_TEST(notes->out_of_place == 0);
  BOOST_TEST(running.status().counters.resets >= 5U);
  BOOST_TEST(notes->quit_at == -1);
}

BOOST_AUTO_TEST_CASE(a_late_drain_names_the_task_and_resets_have_a_limit) {
  settings.drain_timeout = 200ms;
  settings.max_resets = 2;
  notes->ignores_drain = true;
  const auto outcome = spawn_diary().wait();
  BOOST_TEST(fails_with(outcome, errc::timed_out,
                        "the drain took longer than 200ms, waiting for the stage 'diary' (after 2 reset(s))"));
  BOOST_TEST(log.has("resets in 10ms"));
  caf::anon_send_exit(recorder, caf::exit_reason::kill); // The promises that it holds keep it alive.
}

BOOST_AUTO_TEST_CASE(an_idle_partition_that_started_at_the_end_gets_what_came_during_a_stop) {
  feed(40);
  wanted.clear();
  options.start_position = start_position::end;
  {
    const auto running = spawn_totals();
    AWAIT(checkpointed() == 40);
    must(running.stop());
  }
  feed(40);
  const auto running = spawn_totals();
  check_exact();
  must(running.apply(reset_to_initial_request{}));
  AWAIT(running.status().counters.acknowledged == 80);
  check_exact();
}

BOOST_AUTO_TEST_CASE(a_reset_after_1001_checkpoints_finds_the_last_and_few_are_kept) {
  settings.checkpoint_period = 1h;
  options.properties["fetch.wait.max.ms"] = "10";
  const auto running = spawn_totals();
  while (fed < 1001) {
    feed(1);
    while (std::cmp_less(running.status().counters.acknowledged, fed.load()))
      must(running.commit());
    must(running.commit());
  }
  BOOST_TEST(running.status().counters.checkpoints >= 1001U);
  feed(10);
  AWAIT(running.status().counters.acknowledged == 1011);
  BOOST_TEST(running.apply_json(R"({"action":"RESET"})").ok);
  AWAIT(running.status().counters.acknowledged == 1021);
  must(running.stop());
  check_exact();
  BOOST_TEST(must(open_store().list()).size() == 20U);
}

BOOST_AUTO_TEST_CASE(shared_state_needs_explicit_partitions) {
  feed(100);
  const region graph{settings};
  graph.input<std::string, std::int64_t>().shared<std::int64_t>({"all"}, failing_at({50}));
  BOOST_TEST(fails_with(spawn_region(system, options, graph), errc::invalid_option, "needs explicit assignment"));
  options.partitions = {0, 1, 2, 3};
  run_to_end(graph);
  feed(100);
  run_to_end(graph);
  BOOST_TEST(stored("all").at("") == sum());
}

BOOST_AUTO_TEST_CASE(assignment_commands_are_checkpointed_and_subscriptions_refused) {
  feed(40);
  use_control_input();
  {
    const auto running = spawn_totals();
    BOOST_TEST(fails_with(running.apply(subscribe_request{{topic}}), errc::invalid_command, "region"));
    must(running.apply(assign_request{
        {{{topic, 0}, place::beginning()}, {{topic, 1}, place::at(offset{5})}, {{topic, 2}, place::beginning()}}}));
    AWAIT(checkpointed() == 30);
    must(running.apply(unassign_request{{{topic, 2}}}));
    must(running.stop());
  }
  feed(40);
  const auto running = spawn_totals();
  AWAIT(is_done_at(running, {20, 20}));
  must(running.apply(seek_request{{{{topic, 0}, place::at(offset{19})}}}));
  AWAIT(running.status().counters.acknowledged == 21);
  must(running.stop());
  BOOST_TEST(stored().at("key0") == wanted.at("key0"));
  BOOST_TEST(stored().at("key4") == wanted.at("key4") + 77);
  BOOST_TEST(stored().at("key1") == wanted.at("key1") - 2 - 14);
}

BOOST_AUTO_TEST_CASE(state_of_an_earlier_version_is_migrated_or_refused) {
  feed(24);
  options.until_end = true;
  must(spawn_totals().wait());
  feed(24);
  const auto run_as = [&](const stage<sum_and_count>& about) {
    const region graph{settings};
    graph.input<std::string, std::int64_t>().per_key(
        about, [](const amount& next, sum_and_count& state) { state = {state.sum + *next.value, state.count + 1}; });
    return spawn_region(system, options, graph).and_then([](const auto& running) { return running.wait(); });
  };
  BOOST_TEST(fails_with(run_as({"totals"}), errc::unreadable_data, "raise the stage's version"));
  BOOST_TEST(fails_with(run_as({"totals", 2}), errc::unsupported, "give the stage a migrate function"));
  BOOST_TEST(fails_with(run_as({"renamed"}), errc::invalid_option, "rename-stage --stage totals"));
  must(run_as({"totals", 2, [](std::uint32_t /*version*/, std::string_view bytes) {
                 return from_bytes<std::int64_t>(bytes).map([](std::int64_t old) { return sum_and_count{old, 100}; });
               }}));
  const auto states = must(open_store().read({topic, 0}));
  BOOST_REQUIRE(states.size() == 3U);
  for (const auto& next : states)
    BOOST_CHECK(must(from_bytes<sum_and_count>(next.bytes)).sum == wanted.at(*next.key) &&
                must(from_bytes<sum_and_count>(next.bytes)).count == 102);
  BOOST_TEST(fails_with(spawn_totals().wait(), errc::unsupported, "run the program that wrote it"));
}

BOOST_AUTO_TEST_CASE(the_command_lists_shows_and_rewinds) {
  const auto tool = [&](std::vector<std::string> words) {
    words.insert(words.begin(), {"weir", "checkpoints"});
    words.insert(words.end(), {"--store", settings.store.text});
    return run(words);
  };
  BOOST_TEST(contains(tool({"list"}).errors, "there is no checkpoint store"));
  feed(12);
  const auto first = run(totals_command({"--until-end"}));
  BOOST_TEST(first.output ==
             "key0 1\nkey1 2\nkey10 11\nkey11 12\nkey2 3\nkey3 4\nkey4 5\nkey5 6\nkey6 7\nkey7 8\nkey8 9\nkey9 10\n");
  BOOST_TEST(lines_of(tool({"list"}).output).size() == must(open_store().list()).size() + 1);
  BOOST_TEST(contains(tool({"show", "--partition", topic + "[1]"}).output,
                      R"("partition":1,"stage":"totals","version":1,"key":"key1","state":"BA=="})"));
  BOOST_TEST(tool({"rewind"}).status == 2);
  BOOST_TEST(contains(tool({"rewind", "--to", "99"}).errors, "no such checkpoint"));
  BOOST_TEST(tool({"rewind", "--to", "1"}).status == 0);
  BOOST_TEST((checkpointed() == 0 && stored().empty()));
  BOOST_TEST(run(totals_command({"--until-end"})).output == first.output);

  feed(12);
  kafka.delete_records({topic, 0}, 5);
  const auto refused = run(totals_command({"--until-end"}));
  BOOST_TEST(refused.status == 1);
  BOOST_TEST(contains(refused.errors, "weir checkpoints rewind"));
  BOOST_TEST(tool({"rewind", "--partition", topic + "[0]", "--offset", "5"}).status == 0);
  BOOST_TEST(contains(run(totals_command({"--until-end"})).output, "key0 1\nkey1 16\n"));
}

BOOST_AUTO_TEST_CASE(a_damaged_or_missing_store_is_no_empty_start) {
  feed(12);
  options.until_end = true;
  must(spawn_totals().wait());
  settings.store = files.write("cut.db", read_file(settings.store.text).substr(0, 3000));
  BOOST_TEST(fails_with(try_totals(add_up), errc::unreadable_data, "cut.db"));
  settings.store = files.path() + "/other.db";
  BOOST_TEST(fails_with(spawn_totals().wait(), errc::checkpoint_mismatch, "which this store does not have"));
}

BOOST_AUTO_TEST_SUITE_END()
