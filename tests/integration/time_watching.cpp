// SPDX-License-Identifier: Apache-2.0
// What the status, the metrics, queries and the commands for dead letters show of a region with time.
#include "support/other_node.hpp"
#include "support/visits_fixture.hpp"

#include <weir/actors/monitor.hpp>
#include <weir/protocol/detail/inspect_query.hpp>
#include <weir/weir.hpp>

#include <prometheus/registry.h>
#include <prometheus/text_serializer.h>

using namespace weir;
using namespace weir::test;

namespace {

struct watching_fixture : visits_fixture {
  /// Whether the last checkpoint that a query can see has so many visits of the first task.
  static bool has_stored(const region_consumer& running, std::int64_t count) {
    const auto reply = running.query({.stage = "counts"});
    return reply && reply->checkpoints.at(0).next == offset{count};
  }

  static nlohmann::json ask_json(const region_consumer& running, const std::string& text) {
    return nlohmann::json::parse(running.apply_json(text).text);
  }
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(time_watching, watching_fixture)

BOOST_AUTO_TEST_CASE(a_task_that_waits_for_a_quiet_input_says_so_everywhere_and_is_alive) {
  settings.when_quiet = keep_waiting;
  add(names, "ann", "Ann", 5);
  add(visits, "ann", "home", 1);
  add(visits, "ann", "shop", 9);
  options.ack_timeout = 100ms;
  other_node node;
  const auto running = must(try_region(node.system));
  const auto registry = std::make_shared<prometheus::Registry>();
  monitor watcher{{registry, 20ms, 2s}};
  must(watcher.watch(running));
  const auto detail = "its records wait in the merge for a later record of " + names + "[0]";
  AWAIT(has_stored(running, 1) &&
        std::ranges::count(running.status().partitions, detail, &partition_status::detail) == 1);

  AWAIT(running.status().tasks.size() == 2U);
  const auto first_task = [&] { return ask_json(running, R"({"action":"STATUS"})").at("tasks").at(0); };
  AWAIT(first_task().at("timers") > 0 && first_task().at("watermark") == start + 5000);
  BOOST_CHECK(first_task().at("topic") == visits);
  BOOST_CHECK((first_task().at("awaited") == nlohmann::json{{"topic", names}, {"partition", 0}}));
  BOOST_TEST(ask_json(running, R"({"action":"STATUS"})").at("tasks").at(1).at("watermark").is_null());

  const auto metrics = [&] { return prometheus::TextSerializer{}.Serialize(registry->Collect()); };
  const auto labels = [&](const char* task) {
    return "{partition=\"" + std::string{task} + "\",topic=\"" + visits + "\"} ";
  };
  AWAIT(contains(metrics(), "weir_task_watermark_seconds" + labels("0") + "1700000045") &&
        contains(metrics(), "weir_task_timers" + labels("1") + "0"));
  BOOST_TEST(!contains(metrics(), "weir_task_watermark_seconds" + labels("1")));
  AWAIT(watcher.health().state == health_state::held_back && contains(watcher.health().detail, detail));
  BOOST_TEST(holds_for(
      500ms, [&] { return std::ranges::none_of(running.status().partitions, &partition_status::is_stalled); }));

  const auto port = std::to_string(must(publish(running.actor(), "0")));
  BOOST_TEST(contains(run({"weir", "ctl", port, "status"}).output, "its clock waits for a later record of " + names));
  const auto view = run({"weir", "top", port, "--interval", "1ms"}).output;
  for (const auto* part : {"[1] has no watermark", "[0] at 2023-11-14T22:14:05.000Z", "its clock waits for a later"})
    BOOST_TEST(contains(view, part));
}

BOOST_AUTO_TEST_CASE(a_query_reads_the_leads_whichever_input_it_names_and_gives_their_watermarks) {
  options.partitions = {0};
  options.topics = {names, visits};
  add(names, "ann", "Anne", 1);
  add(names, "ann", "Ann", 2);
  add(names, "bo", "Bo", 2);
  add(names, "bo", std::nullopt, 3);
  add(visits, "ann", "right", 7);
  settings.when_quiet = keep_waiting;
  kafka.produce(names, {{.value = std::nullopt, .timestamp = start + 8000}});
  const auto running = must(try_region(system));
  const auto in = [](const std::string& input, std::int32_t task) { return partition_list{{input, task}}; };
  AWAIT(running.get<std::string>(names, "ann", in(names, 0)).value_or(std::nullopt) == "Ann" &&
        last({visits, 0}).next == offset{1});
  state_reply reply;
  AWAIT((reply = must(running.query({.stage = names, .partitions = in(names, 0)}))).checkpoints.at(0).next ==
        offset{1});
  BOOST_REQUIRE(reply.states.size() == 1U); // Neither the replaced values nor the deleted key are among them.
  BOOST_CHECK(reply.checkpoints.size() == 1U && reply.checkpoints[0].source == in(visits, 0).front());
  state_reply sent;
  BOOST_REQUIRE(detail::unpack_query(detail::pack_query(reply), sent));
  BOOST_CHECK(sent.checkpoints.at(0).watermark == timestamp{std::chrono::milliseconds{start + 7000}});
  BOOST_CHECK(!must(running.get<std::string>(names, "bo", in(visits, 0))));
  BOOST_TEST(fails_with(running.get<std::string>(names, "bo"), errc::not_owner, "may be in " + visits + "[1],"));

  const auto windows = ask_json(running, R"({"action":"GET","stage":"counts","key":"ann"})");
  BOOST_CHECK(windows.at("states").at(0).at("element") == start && windows.at("states").at(0).at("value") == 1);
  BOOST_CHECK(windows.at("checkpoints").at(0).at("watermark") == start + 7000);
  const auto kept = ask_json(running, R"({"action":"GET","stage":"pairs","key":"ann"})").at("states");
  for (std::size_t index = 0; const auto* side : {"left", "right"}) {
    BOOST_CHECK((kept.at(index).at("element") == nlohmann::json{{"side", side}, {"time", start + 7000}}));
    BOOST_CHECK(kept.at(index++).at("value") == "right");
  }
}

BOOST_AUTO_TEST_CASE(a_query_behind_a_rekey_refuses_a_partition_of_the_tasks_before_it) {
  has_rekey = true;
  add(visits, "ann", "home", 1);
  const auto running = must(try_region(system));
  AWAIT(running.query({.stage = "counts", .key = "ann"}).value_or(state_reply{}).states.size() == 1U);
  const auto found = must(running.query({.stage = "counts", .key = "ann"})).states.at(0).source;
  BOOST_TEST(fails_with(running.query({.stage = "counts", .partitions = {{visits, found.partition}}}),
                        errc::unknown_topic, found.topic));
  options.topics = {found.topic};
  CHECK_SAME(must(partitions_of_keys(options, {"ann"}, {key_partitioner::murmur2})), std::vector{found.partition});
}

BOOST_AUTO_TEST_CASE(the_letter_of_a_late_record_is_shown_as_such_and_never_sent_back) {
  add(visits, "ann", "home", 90);
  add(visits, "ann", "late", 1);
  must(run_to_end());
  const auto& dead = options.dead_letter_topic;
  const auto letter = read_topic(dead).at(0);
  raw_message raw;
  raw.headers = letter.headers;
  BOOST_TEST(fails_with(restore_dead_letter(raw), errc::unsupported, "twice"));

  const auto other = kafka.create_topic(1);
  kafka.produce(dead, {command_fixture::dead_letter(other, "behind")});
  const auto group = unique_name("redrive");
  const auto letters = [&](const std::string& name, const words& more = {}) {
    return run(concat({"weir", name, "-b", kafka.address(), "-t", dead, "-G", group}, more)).output;
  };
  BOOST_TEST(contains(letters("dead-letters"), "(no redrive) "));
  for (const auto& line : lines_of(letters("dead-letters", {"--format", "json"}))) {
    const auto row = nlohmann::json::parse(line);
    const bool is_late = row.at("source") == visits;
    BOOST_CHECK(row.at("noRedrive") == is_late && row.at("waiting") == (is_late ? 0 : 1));
  }
  const std::string passed = " late or re-keyed record(s) passed over, because their region may have counted them\n";
  BOOST_TEST(contains(letters("redrive", {"--dry-run"}),
                      "1 record(s) would be sent back; " + std::to_string(read_topic(dead).size() - 1) + passed));
  BOOST_TEST(contains(letters("redrive", {"--from-beginning"}), passed));
  BOOST_TEST(letters("redrive") == "0 record(s) sent back\n");
  BOOST_TEST(read_topic(other).size() == 1U);
  BOOST_TEST(read_topic(visits).size() == 2U);
}

BOOST_AUTO_TEST_SUITE_END()
