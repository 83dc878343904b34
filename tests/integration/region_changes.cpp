// SPDX-License-Identifier: Apache-2.0
// What operators and other programs do with a region's state: change its stages, back it up, and query it.
#include "store/stores.hpp"
#include "support/other_node.hpp"
#include "support/totals_fixture.hpp"

#include <caf/scoped_actor.hpp>

#include <filesystem>
#include <fstream>

using namespace weir;
using namespace weir::test;

namespace {

struct changed_region : totals_fixture {
  template <class State = std::int64_t>
  expected<void> run_stages(const std::vector<std::string>& names) {
    const region graph{settings};
    for (const auto& name : names)
      graph.input<std::string, std::int64_t>().per_key<State>(
          {name}, [](const amount& next, State& total) { total += static_cast<State>(*next.value); });
    options.until_end = true;
    options.partitions = {0, 1, 2, 3};
    return spawn_region(system, options, graph).and_then([](const auto& running) { return running.wait(); });
  }

  [[nodiscard]] process_result tool(std::vector<std::string> words) const {
    words.insert(words.begin(), {"weir", "checkpoints"});
    words.insert(words.end(), {"--store", settings.store.text});
    return run(words);
  }
};

std::string keys_of(const state_reply& reply) {
  std::string keys;
  for (const auto& next : reply.states)
    keys += next.key.value_or("-") + ' ';
  return keys;
}

} // namespace

BOOST_FIXTURE_TEST_SUITE(region_changes, changed_region)

BOOST_AUTO_TEST_CASE(a_stage_is_added_renamed_and_removed_but_not_by_a_typo_and_keeps_its_type) {
  settings.state_directory = rocksdb_in(files.path() + "/state");
  feed(12);
  must(run_stages({"totals"}));
  feed(12);
  must(run_stages({"totals", "added"}));
  check_exact();
  BOOST_TEST(stored("added").at("key0") == 13);
  BOOST_TEST(fails_with(run_stages({"totls", "added"}), errc::invalid_option, "rename-stage --stage totals"));
  BOOST_TEST(
      fails_with(run_stages<std::uint64_t>({"totals", "added"}), errc::unreadable_data, "raise the stage's version"));
  BOOST_TEST(contains(tool({"remove-stage", "--stage", "aded"}).errors, "no stage 'aded'"));
  BOOST_TEST(tool({"rename-stage", "--stage", "totals", "--to", "sums"}).status == 0);
  BOOST_TEST(tool({"remove-stage", "--stage", "added"}).status == 0);
  feed(12);
  must(run_stages({"sums", "added"}));
  BOOST_CHECK(stored("sums") == wanted);
  BOOST_TEST(stored("added").at("key0") == 25);
}

BOOST_AUTO_TEST_CASE(a_backup_is_restored_into_postgres_and_under_a_running_region_and_no_output_is_doubled) {
  const auto backup = files.path() + "/backup.db";
  const std::vector<std::string> on_disk{"--until-end", "--state-dir", files.path() + "/state", "--state-memory",
                                         "8MiB"};
  output = kafka.create_topic(1);
  feed(24);
  BOOST_TEST(run(totals_command(on_disk)).status == 0);
  BOOST_TEST(tool({"backup", "--to", backup}).status == 0);
  BOOST_TEST(contains(tool({"backup", "--to", backup}).errors, "--replace"));
  feed(24);
  BOOST_TEST(run(totals_command(on_disk)).status == 0);

  settings.store = file_or_postgres(in_postgres{}.url);
  BOOST_TEST(contains(tool({"restore", "--from", backup + "2"}).errors, "there is no checkpoint store"));
  BOOST_TEST(tool({"restore", "--from", backup}).status == 0);
  feed(24);
  BOOST_TEST(contains(run(totals_command(on_disk)).output, "key0 " + std::to_string(wanted.at("key0")) + '\n'));
  check_exact();

  const auto running = spawn_totals();
  feed(24);
  check_exact();
  BOOST_TEST(tool({"restore", "--from", backup, "--replace"}).status == 0);
  feed(4);
  check_exact();
}

BOOST_AUTO_TEST_CASE(the_command_prints_the_checkpoint_that_it_made_and_names_the_store_at_fault) {
  feed(12);
  BOOST_TEST(run(totals_command({"--until-end"})).status == 0);
  const auto made = lines_of(tool({"rewind", "--partition", topic + "[0]", "--offset", "2"}).output);
  BOOST_REQUIRE(made.size() == 2);
  BOOST_TEST(made.back() == lines_of(tool({"list", "--partition", topic + "[0]"}).output).back());

  const auto other = files.path() + "/other.db";
  std::filesystem::create_symlink(settings.store.text, other);
  BOOST_TEST(contains(tool({"backup", "--to", other, "--replace"}).errors, "is the store to copy from"));
  std::filesystem::remove(other);
  std::ofstream{other} << "cut";
  BOOST_TEST(contains(tool({"backup", "--to", other}).errors, "the store to copy to is damaged"));
  BOOST_TEST(contains(tool({"restore", "--from", other}).errors, "the store to copy from is damaged"));
}

BOOST_AUTO_TEST_CASE(a_lone_member_on_an_empty_store_blames_no_other_member) {
  for (int round = 0; round < 2; ++round) { // The second run commits under a later owner number than a new store gives.
    feed(12);
    BOOST_TEST(run(totals_command({"--until-end"})).status == 0);
  }
  settings.store = file_or_postgres(files.path() + "/empty.db");
  const auto refused = run(totals_command({"--until-end"}));
  BOOST_TEST(contains(refused.errors, "which this store does not have"), refused.errors);
  BOOST_TEST(!contains(refused.errors + refused.output, "another member"));
}

BOOST_AUTO_TEST_CASE(a_query_says_that_a_remote_stage_has_no_node) {
  other_node home;
  const region graph{settings};
  graph.input<std::string, std::int64_t>().per_key<std::int64_t>({.name = "totals", .is_remote = true}, add_up);
  const auto running = must(spawn_region(home.system, options, graph));
  must(running.listen("127.0.0.1:0"));
  AWAIT(contains(running.apply_json(R"({"action":"SCAN","stage":"totals"})").text, "no worker node has joined"));
}

BOOST_AUTO_TEST_CASE(a_query_reads_the_last_checkpoint_in_the_library_from_a_node_and_with_ctl) {
  for (const bool is_on_disk : {false, true}) {
    totals_fixture own;
    other_node home;
    other_node asker;
    own.settings.checkpoint_period = 1h;
    own.settings.state_directory = is_on_disk ? rocksdb_in(own.files.path() + "/state") : local_directory{};
    const region graph{own.settings};
    graph.input<std::string, std::int64_t>()
        .per_key<std::int64_t>({"totals"}, add_up)
        .per_partition<state_map<std::pair<std::string, int>, offsets>>(
            {"seen"}, [](const amount& next, auto& seen) { seen.put({*next.key, -1}, {*next.value}); });
    const auto running = must(spawn_region(home.system, own.options, graph));
    for (const auto total : {12U, 24U}) {
      must(running.commit());
      own.feed(12);
      AWAIT(running.status().counters.acknowledged == total);
    }
    BOOST_CHECK(must(running.get<std::int64_t>("totals", "key4")) == 5);
    BOOST_CHECK(!must(running.get<std::int64_t>("totals", "nobody")));
    BOOST_TEST(fails_with(running.query({"total"}), errc::invalid_command, "it has [totals, seen]"));
    BOOST_TEST(fails_with(running.get<std::int64_t>("seen", "key4"), errc::invalid_command, "no state per key"));
    state_query scan{.stage = "totals", .from = "key1", .until = "key5", .limit = 4};
    const auto page = must(running.query(scan));
    BOOST_CHECK(page.checkpoints.size() == 4 && page.checkpoints[0].next == offset{3});
    scan.resume = page.resume;

    const auto port = std::to_string(must(publish(running.actor(), "0")));
    const caf::scoped_actor self{asker.system};
    detail::seam::request(self, must(connect(asker.system, port)), 60s, scan)
        .receive(
            [&](const state_reply& rest) {
              BOOST_TEST(keys_of(page) + keys_of(rest) + rest.resume == "key1 key10 key11 key2 key3 key4 ");
            },
            [](const caf::error&) { BOOST_ERROR("the query has failed"); });
    BOOST_TEST(contains(run({"weir", "ctl", port, "get", "stage=totals", "key=key4"}).output,
                        R"("partition":0,"key":"key4","value":5,"state":"Cg=="}],"checkpoints":[{)"));
    const auto elements =
        run({"weir", "ctl", port, "scan", "stage=seen", "topic=" + own.topic, "partition=1", "limit=1"});
    BOOST_TEST(contains(elements.output, R"("key":null,"element":["key1",-1],"value":[2],)"));
    BOOST_TEST(contains(elements.output, R"("resume":")"));
    for (const auto* bad :
         {R"("keyBase64":"a")", R"("key":"a","resume":"AAAA")", R"("key":"a","limit":0)", R"("kee":1)", R"("limit":1)"})
      BOOST_TEST(contains(running.apply_json(R"({"action":"GET","stage":"totals",)" + std::string{bad} + '}').text,
                          "invalid_command"));
    must(running.stop());
    BOOST_TEST(fails_with(running.query(scan), errc::stopped, "has ended"));
  }
}

BOOST_AUTO_TEST_CASE(integer_keys_are_numbers_in_json_and_a_key_of_another_width_is_refused) {
  kafka.produce(topic, {{int64_bytes(5), int64_bytes(7)}});
  const region graph{settings};
  graph.input<std::int64_t, std::int64_t>().per_key<std::int64_t>(
      {"totals"}, [](const auto& next, std::int64_t& total) { total += *next.value; });
  const auto running = must(spawn_region(system, options, graph));
  AWAIT(running.get<std::int64_t>("totals", std::int64_t{7}).value_or(std::nullopt) == 5);
  BOOST_TEST(fails_with(running.get<std::int64_t>("totals", 7), errc::invalid_command, "the type int64"));
  BOOST_TEST(contains(running.apply_json(R"({"action":"GET","stage":"totals","key":7})").text, R"("key":7,"value":5)"));
}

BOOST_AUTO_TEST_CASE(a_member_that_does_not_own_a_key_says_so) {
  feed(12);
  const auto first = spawn_totals();
  const auto second = spawn_totals();
  AWAIT(open_partitions(first).size() == 2 && open_partitions(second).size() == 2);
  check_exact();
  must(first.commit());
  const auto own = open_partitions(first).front().source;
  const auto key = "key" + std::to_string(own.partition);
  BOOST_CHECK(must(first.get<std::int64_t>("totals", key)) == wanted.at(key));
  BOOST_TEST(fails_with(second.get<std::int64_t>("totals", key), errc::not_owner, to_string(own)));
  BOOST_TEST(fails_with(second.get<std::int64_t>("totals", key, {own}), errc::not_owner, "ask the other members"));
  BOOST_TEST(fails_with(first.get<std::int64_t>("totals", "nobody"), errc::not_owner, "name the partitions"));
  BOOST_TEST(fails_with(first.query({"totals"}), errc::not_owner, "this member has only"));
  BOOST_CHECK(!must(first.get<std::int64_t>("totals", "nobody", {own})));
}

BOOST_AUTO_TEST_SUITE_END()
