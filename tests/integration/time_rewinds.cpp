// SPDX-License-Identifier: Apache-2.0
// What `weir checkpoints` does with a region with time.
#include "support/visits_fixture.hpp"

#include <weir/protocol/detail/timed/task_group.hpp>
#include <weir/runtime/store/advice.hpp>
#include <weir/runtime/store/sql_store.hpp>

using namespace weir;
using namespace weir::test;

namespace {

struct rewinds_fixture : visits_fixture {
  /// Adds a name and a visit to the first task, in the same minute as all others, and runs to the end.
  void visit_once() {
    add(names, "ann", "Ann", ++second);
    add(visits, "ann", "home", ++second);
    must(run_to_end());
  }

  [[nodiscard]] topic_partition rekey_partition() const {
    for (const auto& next : must(store().list()))
      if (detail::is_rekey_topic(next.source.topic) && next.next > offset{0})
        return next.source;
    throw std::runtime_error{"no rekey topic has been read"};
  }

  [[nodiscard]] std::unique_ptr<detail::sql_store> inner_store() const {
    auto db = must(detail::open_database(settings.store, 30s));
    auto layout = must(detail::list_regions(*db)).at(0);
    return std::make_unique<detail::sql_store>(std::move(db), std::move(layout), 100);
  }

  /// Leaves the first task as a member does that dies before it commits.
  void prepare_checkpoint() const {
    const auto inner = inner_store();
    std::map<topic_partition, detail::partition_update> updates;
    for (const auto& [source, taken] : must(inner->take({{names, 0}, {visits, 0}}))) {
      const auto mark = taken.complete.value_or(detail::checkpoint_mark{});
      updates[source] = {
          .owner = taken.owner, .next = mark.next, .base = {mark.owner, mark.number}, .base_state = mark.state};
    }
    must(inner->write(updates, last({visits, 0}).time + 1ms, detail::checkpoint_status::prepared));
  }

  std::int64_t second = 0;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(time_rewinds, rewinds_fixture)

BOOST_AUTO_TEST_CASE(a_task_goes_back_as_a_whole_whichever_of_its_partitions_is_named) {
  settings.exactly_once = false; // A partition then gets a checkpoint only if it has changed, so the numbers differ.
  for (const auto& input : {visits, visits, names}) {
    add(input, "ann", "first", ++second);
    must(run_to_end());
  }
  const auto lead = last({visits, 0});
  const auto table = last({names, 0});
  visit_once();
  const auto other_task = last({visits, 1}).number;
  for (const auto& named : {lead, table}) {
    BOOST_TEST(counted() == 3);
    BOOST_TEST(
        ends_with(tool("rewind", {"--partition", to_string(named.source), "--to", std::to_string(named.number)}), 0));
    BOOST_TEST(last({visits, 0}).next.value == 2);
    BOOST_TEST(last({names, 0}).next.value == 1);
    BOOST_TEST(counted() == 2);
    BOOST_TEST(last({visits, 1}).number == other_task);
    must(run_to_end());
  }
  BOOST_TEST(counted() == 3);
  BOOST_TEST(succeeds(store().rewind({.time = lead.time, .topic = names})));
  BOOST_TEST(counted() == 2);
}

BOOST_AUTO_TEST_CASE(checkpoints_of_one_number_from_different_times_are_refused) {
  settings.exactly_once = false;
  for (int run = 0; run < 3; ++run) {
    add(visits, "ann", "home", ++second);
    must(run_to_end());
  }
  visit_once();
  const auto lead = last({visits, 0}).number;
  const auto table = last({names, 0}).number;
  BOOST_REQUIRE(table < lead);
  BOOST_TEST(fails_with(store().rewind({{{names, 0}, {visits, 0}}, table}), errc::invalid_command, "different times"));
  BOOST_TEST(last({visits, 0}).number == lead);
}

BOOST_AUTO_TEST_CASE(an_offset_goes_back_only_as_far_as_a_truncation_has_cut_the_log) {
  for (int run = 0; run < 2; ++run)
    visit_once();
  const auto move = [this](const std::string& topic_name, std::int64_t to) {
    return store().rewind({.partitions = {{topic_name, 0}}, .next = offset{to}});
  };
  BOOST_TEST(fails_with(move(names, 1), errc::invalid_command, "count twice"));
  BOOST_TEST(ends_with(tool("rewind", {"--topic", visits, "--offset", "0"}), 1, {"count twice", "another name"}));
  for (const auto& cut : {names, visits})
    must(inner_store()->refuse({cut, 0}, {"it was cut", offset{1}}));
  BOOST_TEST(fails_with(move(visits, 0), errc::invalid_command, "before offset 1"));
  for (const auto& cut : {names, visits})
    BOOST_TEST(succeeds(move(cut, 1)));
  must(run_to_end());
  BOOST_TEST(counted() == 3); // The log has a record again where it was said to be cut.
}

BOOST_AUTO_TEST_CASE(a_region_with_a_rekey_goes_on_past_deleted_records_but_never_back) {
  has_rekey = true;
  visit_once();
  const auto earlier = last({visits, 0});
  visit_once();
  const auto rekeyed = rekey_partition();
  for (const auto& wanted :
       {rewind_request{{{visits, 0}}, earlier.number}, rewind_request{.time = earlier.time},
        rewind_request{{rekeyed}, 1}, rewind_request{.partitions = {rekeyed}, .next = last(rekeyed).next + 1}})
    BOOST_TEST(fails_with(store().rewind(wanted), errc::invalid_command, "another name and a start position"));

  add(visits, "ann", "deleted", ++second);
  add(visits, "ann", "kept", ++second);
  kafka.delete_records({visits, 0}, 3);
  BOOST_TEST(fails_with(run_to_end(), errc::offset_out_of_range, "--partition '" + visits + "[0]' --offset 3"));
  BOOST_TEST(ends_with(tool("rewind", {"--partition", visits + "[0]", "--offset", "3"}), 0));
  must(run_to_end());
  BOOST_TEST(counted() == 3);
}

BOOST_AUTO_TEST_CASE(a_prepared_checkpoint_is_settled_either_way_for_its_whole_task_even_with_a_rekey) {
  has_rekey = true;
  visit_once();
  for (const bool counts : {true, false}) {
    const auto complete = last({names, 0});
    prepare_checkpoint();
    BOOST_TEST(fails_with(store().rewind({.time = complete.time}), errc::invalid_command, "has a rekey"));
    const auto copied = must(store().rewind({{{names, 0}}, counts ? last({names, 0}).number : complete.number}));
    BOOST_TEST(copied.size() == 2U);
    BOOST_TEST(std::ranges::count(copied, counts, &checkpoint_info::is_prepared) == 2);
    BOOST_TEST(!last({visits, 0}).is_prepared);
  }
  visit_once();
  BOOST_TEST(counted() == 2);
}

BOOST_AUTO_TEST_CASE(a_checkpoint_that_is_stored_during_a_rewind_stops_one_that_must_not_go_back) {
  visit_once();
  const topic_partition lead{visits, 0};
  const auto seen = must(inner_store()->list()).at(lead).back();
  prepare_checkpoint();
  BOOST_TEST(fails_with(inner_store()->rewind({{lead, {.number = seen.number, .newest = seen}}}, seen.time),
                        errc::try_later, "meanwhile"));
}

BOOST_AUTO_TEST_CASE(a_rekey_that_has_lost_records_or_its_store_gets_advice_that_works) {
  has_rekey = true;
  visit_once();
  const auto rekeyed = rekey_partition();
  const auto backup = files.path() + "/backup.db";
  BOOST_TEST(ends_with(tool("backup", {"--to", backup}), 0));
  const auto needed = last(rekeyed).next.value;
  visit_once();
  kafka.delete_records(rekeyed, needed + 1);
  BOOST_TEST(ends_with(tool("restore", {"--from", backup, "--replace"}), 0));
  BOOST_TEST(fails_with(run_to_end(), errc::offset_out_of_range, detail::new_name_advice));
  const auto cut = detail::explain_refusals({{{names, 0}, {"cut", offset{1}}}, {rekeyed, {"cut", offset{1}}}});
  BOOST_TEST(contains(cut, detail::new_name_advice));
  BOOST_TEST(!contains(cut, "rewind"));
  settings.store = files.path() + "/empty.db";
  BOOST_TEST(fails_with(run_to_end(), errc::checkpoint_mismatch, detail::new_name_advice));
  settings.name = "anew";
  must(run_to_end());
  BOOST_TEST(counted() == 2);
}

BOOST_AUTO_TEST_CASE(a_reset_of_the_group_advises_only_a_rewind_that_the_tasks_take) {
  visit_once();
  const auto reset = [this](const std::string& target) {
    return run({"weir", "groups", "reset", options.group_id, "-b", kafka.address(), "-t", visits, target});
  };
  BOOST_TEST(ends_with(reset("--to-beginning"), 1, {"a region with time", "a later target"}));
  BOOST_TEST(ends_with(reset("--to-end"), 1, {"--partition '" + visits + "[0]' --offset 1"}));
}

BOOST_AUTO_TEST_CASE(only_the_leads_have_an_instance_of_rocksdb) {
  settings.state_directory = rocksdb_in(files.file("state"));
  for (int run = 0; run < 2; ++run)
    visit_once();
  BOOST_TEST(counted() == 2);
  std::set<std::string> instances;
  for (const auto& next : std::filesystem::recursive_directory_iterator{files.file("state")})
    if (next.path().extension() == ".weir-state")
      instances.insert(next.path().stem());
  BOOST_CHECK((instances == std::set{visits + "-0", visits + "-1"}));
}

BOOST_AUTO_TEST_CASE(stages_can_be_shown_renamed_and_removed_but_the_clocks_and_the_number_of_tasks_stay) {
  for (int run = 0; run < 2; ++run)
    visit_once();
  std::multiset<std::string> stages;
  for (const auto& line : lines_of(tool("show").output))
    stages.insert(nlohmann::json::parse(line).at("stage").get<std::string>());
  BOOST_CHECK((stages == std::multiset<std::string>{"counts", names, "pairs", "pairs"}));
  BOOST_TEST(ends_with(tool("remove-stage", {"--stage", "(tasks)"}), 2, {"clocks", "another name"}));
  BOOST_TEST(ends_with(tool("rename-stage", {"--stage", "(tasks)", "--to", "other"}), 2, {"cannot be renamed"}));
  BOOST_TEST(ends_with(tool("accept", {"--topic", visits, "--partitions", "3"}), 1, {"another name"}));

  must(store().rename_stage("counts", "tally"));
  BOOST_TEST(fails_with(run_to_end(), errc::invalid_option, "rename-stage --stage tally"));
  must(store().rename_stage("tally", "counts"));
  visit_once();
  BOOST_TEST(counted() == 3);
  window = 2min;
  BOOST_TEST(
      fails_with(run_to_end(), errc::invalid_option, "go back to that name and kind; to work out the state anew"));
  must(store().remove_stage("counts"));
  visit_once();
  BOOST_TEST(counted() == 1);

  const region plain{{.store = settings.store}};
  plain.input<std::string, std::string>().to_topic(options.dead_letter_topic);
  options.topics = {visits};
  BOOST_TEST(fails_with(spawn_region(system, options, plain), errc::invalid_option, "this region has no time"));
}

BOOST_AUTO_TEST_SUITE_END()
