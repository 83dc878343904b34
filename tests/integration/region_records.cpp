// SPDX-License-Identifier: Apache-2.0
// What a region makes of single records: errors, rejections, changed keys, and sizes.
#include "support/totals_fixture.hpp"

using namespace weir;
using namespace weir::test;

namespace {

struct few_amounts : totals_fixture {
  few_amounts() { options.until_end = true; }

  void add(const std::string& key, const offsets& values) {
    std::vector<input> records;
    for (const auto value : values)
      records.push_back({int64_bytes(value), key});
    kafka.produce(topic, records);
  }

  expected<void> finish(const region& graph) {
    return spawn_region(system, options, graph).and_then([](const auto& running) { return running.wait(); });
  }

  expected<void> finish_totals(std::uint32_t workers = 1) {
    const region graph{settings};
    graph.input<std::string, std::int64_t>().per_key<std::int64_t>({.name = "totals", .workers = workers}, add_up);
    return finish(graph);
  }

  offsets values_of(const std::string& name) {
    offsets values;
    for (const auto& next : read_topic(name))
      must(codec<std::int64_t>::decode(*next.value, values.emplace_back()));
    return values;
  }

  void lower_the_keys() {
    options.interceptors = {[](raw_message& next) {
      next.key->front() = static_cast<char>(next.key->front() | ' ');
      return true;
    }};
  }
};

verdict reject_20(const amount& next, amounts& out) {
  out.emit(next.key, next.value);
  return next.value == 20 ? verdict::reject("twenty") : verdict::done();
}

void work_for(std::chrono::milliseconds time) {
  holds_for(time, [] { return true; });
}

void pass_and_add(const amount& next, std::int64_t& total, amounts& out) {
  total += *next.value;
  out.emit(next.key, next.value);
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(region_records, few_amounts)

BOOST_AUTO_TEST_CASE(an_error_result_fails_the_record) {
  add("a", {1});
  settings.max_resets = 1;
  const auto running = must(try_totals(
      [](const amount&, std::int64_t&) -> expected<void> { return fail(errc::client_failed, "it was not sent"); }));
  BOOST_TEST(fails_with(running.wait(), errc::record_failed, "it was not sent"));
  BOOST_TEST(checkpointed() == 0);
}

BOOST_AUTO_TEST_CASE(a_malformed_record_stops_the_region_until_there_is_a_dead_letter_topic) {
  kafka.produce(topic, {{"not a number", "a"}});
  add("a", {1});
  BOOST_TEST(fails_with(finish_totals(), errc::malformed_record, "dead_letter_topic"));
  BOOST_TEST(checkpointed() == 0);
  options.dead_letter_topic = kafka.create_topic(1);
  must(finish_totals());
  BOOST_TEST(read_topic(options.dead_letter_topic).size() == 1U);
  BOOST_TEST(stored().at("a") == 1);
}

BOOST_AUTO_TEST_CASE(a_record_that_a_later_stage_or_another_branch_rejects_leaves_no_state_and_no_output) {
  for (const bool is_branch : {false, true}) {
    few_amounts own;
    own.add("a", {1, 20, 300, 20});
    own.options.dead_letter_topic = kafka.create_topic(1);
    own.output = kafka.create_topic(1);
    const region graph{own.settings};
    const auto input = graph.input<std::string, std::int64_t>();
    const auto sums = input.per_key<std::int64_t>({"totals"}, pass_and_add);
    sums.to_topic(own.output);
    (is_branch ? input : sums).transform({"check"}, reject_20);
    must(own.finish(graph));
    BOOST_TEST(own.stored().at("a") == 301);
    CHECK_SAME(own.values_of(own.output), (offsets{1, 300}));
    CHECK_SAME(own.values_of(own.options.dead_letter_topic), (offsets{20, 20}));
  }
}

BOOST_AUTO_TEST_CASE(a_rejection_that_has_left_no_trace_costs_no_reset) {
  add("a", {1, 20, 300, 4000});
  options.dead_letter_topic = kafka.create_topic(1);
  const region graph{settings};
  graph.input<std::string, std::int64_t>()
      .transform({"check"}, reject_20)
      .per_key<std::int64_t>({"totals"}, [](const amount& next, std::int64_t& total) {
        total += *next.value;
        return next.value == 300 ? verdict::reject("too much") : verdict::done();
      });
  must(finish(graph));
  BOOST_TEST(stored().at("a") == 4001);
  CHECK_SAME(values_of(options.dead_letter_topic), (offsets{20, 300}));
  BOOST_TEST(!log.has("the region resets"));
}

BOOST_AUTO_TEST_CASE(a_large_state_that_was_changed_before_a_rejection_is_taken_back_with_one_reset_in_all) {
  add("a", {1, 20, 300, 20, 20, 4000});
  options.dead_letter_topic = kafka.create_topic(1);
  const region graph{settings};
  graph.input<std::string, std::int64_t>().per_key<offsets>({"seen"}, [](const amount& next, offsets& seen) {
    seen.push_back(*next.value);
    return next.value == 20 ? verdict::reject("twenty") : verdict::done();
  });
  const auto running = must(spawn_region(system, options, graph));
  must(running.wait());
  CHECK_SAME(must(from_bytes<offsets>(must(open_store().read({topic, 0})).at(0).bytes)), (offsets{1, 300, 4000}));
  CHECK_SAME(values_of(options.dead_letter_topic), (offsets{20, 20, 20}));
  BOOST_TEST(running.status().counters.resets == 1U);
}

BOOST_AUTO_TEST_CASE(a_slow_stage_handles_each_record_once_however_long_a_drain_takes) {
  feed(32);
  options.batch_size = 2;
  options.ack_timeout = 1500ms;
  settings.drain_timeout = 1500ms;
  std::atomic<int> handled = 0;
  const auto running = must(try_totals([&handled](const amount& next, std::int64_t& total, amounts& out) {
    add_up(next, total, out);
    ++handled;
    work_for(100ms);
  }));
  must(running.wait());
  check_exact();
  BOOST_TEST(handled == 32);
}

BOOST_AUTO_TEST_CASE(a_stage_that_is_too_slow_for_a_transaction_goes_on_with_smaller_batches) {
  feed(120);
  output = kafka.create_topic(1);
  settings.drain_timeout = 1s;
  settings.max_resets = 1;
  const auto running = must(try_totals([](const amount& next, std::int64_t& total, amounts& out) {
    add_up(next, total, out);
    work_for(15ms);
  }));
  must(running.wait());
  check_exact();
  BOOST_TEST(log.has("it goes on with batches of up to"));
}

BOOST_AUTO_TEST_CASE(without_transactions_a_replay_repeats_no_dead_letter) {
  add("a", {20, 1, 20, 20});
  options.dead_letter_topic = kafka.create_topic(1);
  options.batch_size = options.max_in_flight = 1;
  settings.exactly_once = false;
  const region graph{settings};
  graph.input<std::string, std::int64_t>()
      .per_key<std::int64_t>({"totals"}, pass_and_add)
      .transform({"check"}, reject_20);
  must(finish(graph));
  BOOST_TEST(stored().at("a") == 1);
  BOOST_TEST(read_topic(options.dead_letter_topic).size() == 3U);
}

BOOST_AUTO_TEST_CASE(state_follows_the_key_that_an_interceptor_gives_and_stored_state_moves_there) {
  add("A", {1});
  add("b", {2});
  must(finish_totals());
  lower_the_keys();
  for (const std::int64_t runs : {1, 2}) {
    for (const auto* key : {"A", "a", "B", "b", "C", "c"})
      add(key, {10});
    must(finish_totals(3));
    BOOST_CHECK((stored() == totals{{"a", 1 + 20 * runs}, {"b", 2 + 20 * runs}, {"c", 20 * runs}}));
  }
}

BOOST_AUTO_TEST_CASE(two_stored_states_for_one_key_are_refused_and_a_rebuild_merges_them) {
  add("A", {1});
  add("a", {2});
  must(finish_totals());
  lower_the_keys();
  add("A", {10});
  BOOST_TEST(fails_with(finish_totals(), errc::checkpoint_mismatch, "the option rebuild"));
  settings.name = "merged";
  settings.rebuild = true;
  must(finish_totals());
  BOOST_CHECK((stored() == totals{{"a", 13}}));
}

BOOST_AUTO_TEST_CASE(a_new_region_without_a_start_position_counts_from_the_beginning) {
  feed(40);
  options.start_position = start_position::committed;
  must(finish_totals());
  check_exact();
}

BOOST_AUTO_TEST_CASE(commits_are_counted_with_and_without_transactions) {
  options.until_end = false;
  for (const bool has_output : {false, true}) {
    output = has_output ? kafka.create_topic(1) : "";
    const auto running = spawn_totals();
    feed(8);
    AWAIT(running.status().counters.commits > 0);
    must(running.stop());
  }
}

BOOST_AUTO_TEST_CASE(show_prints_every_key_exactly) {
  add(int64_bytes(200), {1});
  add(int64_bytes(201), {1});
  must(finish_totals());
  std::vector<std::string> words{"weir", "checkpoints", "show", "--store", settings.store.text};
  const auto plain = run(words).output;
  BOOST_TEST(contains(plain, R"("key_base64":"AAAAAAAAAMg=")"));
  BOOST_TEST(contains(plain, R"("key_base64":"AAAAAAAAAMk=")"));
  words.insert(words.end(), {"--key-type", "int64"});
  BOOST_TEST(contains(run(words).output, R"("key":201,)"));
}

BOOST_AUTO_TEST_SUITE_END()
