// SPDX-License-Identifier: Apache-2.0
#include "order_fixture.hpp"
#include "support/other_node.hpp"
#include "support/scratch_dir.hpp"

#include <weir/actors/pool.hpp>
#include <weir/actors/region.hpp>

namespace weir::test {
namespace {

/// Passes each order on, with the number of its key's orders as its note.
region numbering_region(const scratch_dir& files, const std::string& to, bool is_remote = false) {
  region graph{{.store = files.file("store.db"), .checkpoint_period = 100ms, .max_resets = 0, .reset_backoff = 10ms}};
  graph.input<std::string, shop::order>()
      .per_key<std::int64_t>({.name = "number", .is_remote = is_remote},
                             [](const order_record& next, std::int64_t& count, output<std::string, shop::order>& out) {
                               out.emit(next.key, shop::order{next.value->id, std::to_string(++count)}, next.headers);
                             })
      .transform({.name = "again"},
                 [](const order_record& next, output<std::string, shop::order>& out) {
                   out.emit(next.key, next.value, next.headers);
                 })
      .to_topic(to);
  return graph;
}

BOOST_FIXTURE_TEST_SUITE(outages, order_fixture)

BOOST_AUTO_TEST_CASE(an_outage_past_the_poll_interval_costs_no_record_no_attempt_and_no_rebalance) {
  make_orders();
  fail_second(401);
  options.properties.insert({{"session.timeout.ms", "3000"}, {"max.poll.interval.ms", "3000"}});
  options.dead_letter_topic = kafka.create_topic(1);
  options.max_attempts = 1;
  const auto source = must(spawn_consumer<std::string, shop::order>(system, options));
  source.for_each(seen.handler());
  AWAIT(shows(source, "the value at offset 2: cannot get the schema 2") && committed() == offsets{2, 2});
  const auto rebalances = source.status().counters.rebalances;
  BOOST_TEST(holds_for(4s, [&] { return shows(source, "answers 401"); }));
  CHECK_SAME(committed(), (offsets{2, 2}));
  BOOST_TEST(log.has("[0] is held back by the value at offset 2"));
  registry.recover();
  AWAIT(committed() == offsets{4, 2});
  CHECK_SAME(seen.sorted(), range(0, 6));
  const auto counters = source.status().counters;
  BOOST_TEST(counters.rebalances == rebalances);
  BOOST_TEST(counters.dead_letters + counters.malformed + counters.retries + counters.failed_batches == 0U);
}

BOOST_AUTO_TEST_CASE(at_most_once_commits_nothing_past_a_held_record) {
  make_orders();
  fail_second(503);
  options.guarantee = guarantee::at_most_once;
  options.commit_period.reset();
  const auto source = must(spawn_consumer<std::string, shop::order>(system, options));
  source.for_each(seen.handler());
  AWAIT(shows(source, "answers 503") && seen.sorted().size() == 4);
  CHECK_SAME(committed(), (offsets{2, 2}));
  registry.recover();
  AWAIT(seen.sorted() == range(0, 6));
}

BOOST_AUTO_TEST_CASE(an_operator_skips_a_record_whose_id_is_unknown_and_its_letter_keeps_its_bytes) {
  make_topic(1);
  const auto forged = std::string{detail::local_frame_mark} + "12345678";
  kafka.produce(topic, {order_by(1, 0), order_by(77, 1), {forged}, {std::nullopt}, order_by(1, 2)});
  options.dead_letter_topic = kafka.create_topic(1);
  options.properties["value.serializer"] = "io.confluent.kafka.serializers.KafkaAvroSerializer";
  const auto source = must(spawn_consumer<std::string, shop::order>(system, options));
  source.for_each(seen.handler());
  AWAIT(shows(source, "offset 1: cannot get the schema 77") && is_done_at(source, {1}));
  must(source.apply(skip_request{{topic, 0}, offset{1}}));
  AWAIT(committed() == offsets{5});
  CHECK_SAME(seen.sorted(), (offsets{-1, 0, 2}));
  const auto letters = read_topic(options.dead_letter_topic);
  BOOST_REQUIRE(letters.size() == 2U);
  BOOST_CHECK(letters[0].value == order_by(77, 1).value && letters[1].value == forged);
}

BOOST_AUTO_TEST_CASE(behind_an_interceptor_an_outage_and_a_mismatch_drop_nothing_either) {
  make_orders();
  kafka.produce(topic, {order_by(registry.add("text", shop::text_order), 0, 1)});
  fail_second(503);
  options.on_malformed = on_malformed::drop;
  options.max_retry_backoff = 50ms;
  options.interceptors = {[](const raw_message&) { return true; }};
  const auto source = must(spawn_consumer<std::string, shop::order>(system, options));
  source.for_each(seen.handler());
  AWAIT(shows(source, "answers 503") && committed() == offsets{2, 2});
  registry.recover();
  AWAIT(shows(source, "the schema 3 does not fit") && committed() == offsets{4, 2});
  CHECK_SAME(seen.sorted(), range(0, 6));
  BOOST_TEST(source.status().counters.malformed == 0U);
}

BOOST_AUTO_TEST_CASE(a_pool_uses_no_attempts_while_its_consumer_or_its_node_lacks_a_schema) {
  make_orders();
  fail_second(503);
  fake_registry nodes;
  nodes.add("old", shop::old_order);
  options.dead_letter_topic = kafka.create_topic(1);
  options.max_attempts = 1;
  options.max_outage = 0ms;
  options.max_retry_backoff = 50ms;
  other_node home;
  other_node guest;
  const auto workers =
      must(spawn_pool<std::string, shop::order>(home.system, {.workers = 0, .logger = log.logger()}, seen.handler()));
  join_options joining{.address = std::to_string(must(workers.listen("0"))), .logger = log.logger()};
  BOOST_TEST(fails_with(join_pool<std::string, shop::order>(guest.system, joining, seen.handler()).wait(),
                        errc::invalid_option, "schema.registry.url is not set"));
  joining.properties = properties;
  joining.properties["schema.registry.url"] = nodes.url();
  const auto joined = join_pool<std::string, shop::order>(guest.system, joining, seen.handler());
  const auto source = must(spawn_consumer<std::string, shop::order>(home.system, options));
  workers.read(source);
  AWAIT(shows(source, "answers 503") && committed() == offsets{2, 2});
  registry.recover();
  AWAIT(contains(source.status().partitions.at(0).detail, nodes.url() + "/ answers 404") &&
        source.status().counters.retries > 2);
  nodes.add("older", shop::old_order);
  AWAIT(committed() == offsets{4, 2});
  CHECK_SAME(seen.sorted(), range(0, 6));
  BOOST_TEST(source.status().counters.dead_letters == 0U);
}

BOOST_AUTO_TEST_CASE(a_region_waits_for_its_input_without_a_reset_and_outlives_an_outage_of_its_output) {
  make_orders();
  registry.fail_with([](const http_call& call) {
    return call.target.starts_with("/schemas/ids/2") ? std::optional{http_reply{503}} : std::nullopt;
  });
  const scratch_dir files;
  const auto output = kafka.create_topic(1);
  {
    const auto running = must(spawn_region(system, options, numbering_region(files, output)));
    AWAIT(shows(running, "answers 503") && committed() == offsets{2, 2});
    const auto resets = running.status().counters.resets;
    const auto asked = registry.calls().size();
    AWAIT(registry.calls().size() > asked + 5);
    BOOST_TEST(running.status().counters.resets == resets);
  }
  registry.fail_with(
      [](const http_call& call) { return call.method == "POST" ? std::optional{http_reply{401}} : std::nullopt; });
  const auto running = must(spawn_region(system, options, numbering_region(files, output)));
  AWAIT(shows(running, "answers 401") && running.status().counters.resets > 2);
  CHECK_SAME(committed(), (offsets{2, 2}));
  registry.recover();
  AWAIT(committed() == offsets{4, 2});
  std::multiset<std::string> written;
  for (const auto& next : read_topic(output))
    written.insert(*next.value);
  std::multiset<std::string> wanted;
  for (int id = 0; id < 6; ++id)
    wanted.insert(*order_by(3, id).value + "\0021");
  BOOST_CHECK(written == wanted);
}

BOOST_AUTO_TEST_CASE(a_derived_key_with_a_schema_finds_its_state_on_a_new_node) {
  using name = as_avro<std::string>;
  make_topic(1);
  const scratch_dir files;
  const region graph{{.store = files.file("store.db"), .checkpoint_period = 100ms}};
  graph.input<std::string, std::string>()
      .transform<name, std::string>({"name"},
                                    [](const record<std::string, std::string>& next, output<name, std::string>& out) {
                                      out.emit(name{*next.key}, next.value);
                                    })
      .per_key<std::int64_t>({.name = "count", .workers = 2, .is_remote = true},
                             [](const record<name, std::string>& /*next*/, std::int64_t& count) { ++count; });
  other_node home;
  other_node guest;
  const auto running = must(spawn_region(home.system, options, graph));
  const join_options joining{
      .address = std::to_string(must(running.listen("0"))), .properties = properties, .logger = log.logger()};
  constexpr std::int64_t keys = 20;
  for (const std::int64_t round : {1, 2}) {
    const auto joined = join_region(guest.system, joining, graph);
    std::vector<input> records;
    records.reserve(keys);
    for (int key = 0; key < keys; ++key)
      records.push_back({"value", std::to_string(key)});
    kafka.produce(topic, records);
    AWAIT(committed() == offsets{round * keys});
  }
  state_reply counts;
  AWAIT((counts = running.query({"count"}).value_or(state_reply{})).states.size() == std::size_t{keys});
  for (const auto& next : counts.states)
    BOOST_TEST(must(from_bytes<std::int64_t>(next.bytes)) == 2);
}

BOOST_AUTO_TEST_CASE(a_remote_stage_reads_ids_in_headers_and_its_output_does_not_keep_them) {
  make_topic(1);
  kafka.produce(topic, {{.value = "\x0e",
                         .key = "a",
                         .headers = {{"__value_schema_id", fake_registry::guid_frame(2)}, {"trace", "1"}}}});
  const scratch_dir files;
  const auto output = kafka.create_topic(1);
  other_node home;
  other_node guest;
  const auto running = must(spawn_region(home.system, options, numbering_region(files, output, true)));
  const auto joined = join_region(
      guest.system,
      {.address = std::to_string(must(running.listen("0"))), .properties = properties, .logger = log.logger()},
      numbering_region(files, output, true));
  AWAIT(committed() == offsets{1});
  const auto written = read_topic(output);
  BOOST_REQUIRE(written.size() == 1U);
  BOOST_TEST(*written[0].value == *order_by(3, 7).value + "\0021");
  BOOST_CHECK((written[0].headers == std::vector<header>{{"trace", "1"}}));
}

BOOST_AUTO_TEST_CASE(a_producer_keeps_its_order_through_an_outage_and_frames_before_its_interceptors) {
  make_topic(1);
  registry.fail_with({429});
  auto settings = writing(topic);
  settings.interceptors = {[](raw_message& next) { return next.key = next.value->substr(0, 5), true; }};
  const auto target = must(spawn_producer(system, settings));
  auto first = target.send_async(outgoing_order{.value = shop::order{1, ""}});
  auto second = target.send_async(outgoing<std::string, std::string>{.value = "plain"});
  AWAIT(log.has("answers 429; the producer waits"));
  BOOST_TEST(target.status().delivered == 0U);
  registry.recover();
  BOOST_TEST(must(first.get()).offset.value == 0);
  BOOST_TEST(must(second.get()).offset.value == 1);
  BOOST_CHECK(read_topic(topic).at(0).key == fake_registry::frame(3));
}

BOOST_AUTO_TEST_CASE(a_producer_fails_a_set_that_the_registry_refuses_or_keeps_waiting_too_long) {
  make_topic(1);
  auto settings = writing(topic);
  registry.fail_with({409, R"({"error_code":409,"message":"incompatible"})"});
  BOOST_TEST(fails_with(must(spawn_producer(system, settings)).send(outgoing_order{.value = shop::order{}}),
                        errc::schema_mismatch, "answers 409: incompatible"));
  registry.fail_with(http_reply{0});
  const auto stopped = must(spawn_producer(system, settings));
  auto waiting = stopped.send_async(outgoing_order{.value = shop::order{}});
  BOOST_TEST(!stopped.stop(100ms));
  BOOST_TEST(fails_with(waiting.get(), errc::timed_out, "stopped"));
  settings.delivery_timeout = 200ms;
  settings.properties["value.serializer"] = "io.confluent.kafka.serializers.KafkaAvroSerializer";
  const auto target = must(spawn_producer(system, settings));
  BOOST_TEST(fails_with(target.send(outgoing_order{.value = shop::order{}}), errc::timed_out, "has not answered"));
  BOOST_TEST(fails_with(target.send(outgoing<std::string, std::string>{.value = "plain"}), errc::invalid_option,
                        "has no schema"));
  BOOST_TEST(fails_with(target.send(outgoing<std::string, shop::misfit>{.value = shop::misfit{}}), errc::invalid_option,
                        "id"));
  BOOST_TEST(read_topic(topic).empty());
}

BOOST_AUTO_TEST_SUITE_END()

} // namespace
} // namespace weir::test
