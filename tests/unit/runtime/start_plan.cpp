// SPDX-License-Identifier: Apache-2.0
#include "support/checks.hpp"

#include <weir/runtime/offsets/start_plan.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

/// Two partitions, whose logs run from 10 to 100.
struct planning {
  planning() {
    options.start_position = start_position::end;
    found.partition_counts["t"] = 2;
    found.partitions = {first, second};
    found.bounds = {{{first, {10}}, {second, {10}}}, {{first, {100}}, {second, {100}}}};
    found.at_start_time = {{first, {40}}, {second, no_offset}};
  }

  [[nodiscard]] std::shared_ptr<start_plan> plan() const {
    return must(start_plan::make(std::make_shared<settings>(options), found));
  }

  [[nodiscard]] expected<stored_commit> choose(const topic_partition& source) const {
    const auto stored = found.commits.contains(source) ? std::optional{found.commits.at(source)} : std::nullopt;
    return plan()->choose(source, stored, std::nullopt, {10}).map([](const auto& next) { return next.start; });
  }

  [[nodiscard]] std::int64_t start_of(const topic_partition& source) const {
    return must(choose(source)).position.value;
  }

  topic_partition first{"t", 0};
  topic_partition second{"t", 1};
  settings options;
  cluster_snapshot found;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(start_plans, planning)

BOOST_AUTO_TEST_CASE(the_marker_has_a_fixed_form_that_later_versions_may_extend) {
  options.start_position = start_position::time;
  options.start_time = timestamp{77ms};
  options.replay = "again";
  BOOST_TEST(must(choose(first)).metadata == "weir1;start=time:77#again;partitions=2");
  BOOST_TEST(parse_marker("weir2;start=end;partitions=8;more=1").value_or(start_marker{}).partitions == 8);
  BOOST_TEST(!parse_marker("another program's").has_value());
}

BOOST_AUTO_TEST_CASE(a_start_position_yields_to_another_programs_commit_and_to_one_made_under_it) {
  for (const auto& [metadata, start] : {std::pair{"", 50},
                                        {"any text", 50},
                                        {"weir1;start=beginning;partitions=2", 100},
                                        {"weir1;start=end;partitions=2", 50}}) {
    found.commits[first] = {{50}, metadata};
    BOOST_TEST(start_of(first) == start);
  }
  options.replay = "again";
  BOOST_TEST(start_of(first) == 100);
  found.commits[first].metadata.clear();
  BOOST_TEST(start_of(first) == 100);
}

BOOST_AUTO_TEST_CASE(another_members_older_start_position_does_not_bring_this_one_back) {
  const auto running = plan();
  running->mark_committed(first);
  const stored_commit theirs{{50}, "weir1;start=beginning;partitions=2"};
  BOOST_TEST(must(running->choose(first, theirs, std::nullopt, {10})).start.position == offset{50});
}

BOOST_AUTO_TEST_CASE(a_partition_without_a_commit_is_new_only_if_the_topic_has_grown) {
  found.commits[first] = {{50}, "weir1;start=end;partitions=2"};
  BOOST_TEST(start_of(second) == 100);
  found.commits[first] = {{50}, "weir1;start=end;partitions=1"};
  BOOST_TEST(start_of(second) == 10);
  BOOST_TEST(start_of({"t", 2}) == 10);
}

BOOST_AUTO_TEST_CASE(auto_offset_reset_decides_where_there_is_no_commit) {
  options.start_position = start_position::committed;
  BOOST_TEST(start_of(second) == 100);
  options.reset = offset_reset::earliest;
  BOOST_TEST(start_of(second) == 10);
  options.reset = offset_reset::by_duration;
  BOOST_TEST((start_of(first) == 40 && start_of(second) == 100));
  options.reset = offset_reset::refuse;
  BOOST_TEST(fails_with(choose(second), errc::offset_out_of_range, "t[1] has no offset"));
}

BOOST_AUTO_TEST_CASE(a_time_after_the_last_record_is_the_end_whatever_auto_offset_reset_says) {
  options.start_position = start_position::time;
  for (const auto reset : {offset_reset::unset, offset_reset::earliest, offset_reset::refuse}) {
    options.reset = reset;
    BOOST_TEST(start_of(second) == 100);
  }
}

BOOST_AUTO_TEST_CASE(an_offset_outside_the_log_loses_the_least_unless_told_otherwise) {
  const auto after = [this](offset_reset policy, std::int64_t wanted) {
    return choose_after_reset(policy, first, {wanted}, {10}, {100});
  };
  BOOST_TEST(must(after(offset_reset::unset, 5)) == offset{10});
  BOOST_TEST(must(after(offset_reset::unset, 500)) == offset{10});
  BOOST_TEST(must(after(offset_reset::latest, 5)) == offset{100});
  BOOST_TEST(must(after(offset_reset::refuse, 100)) == offset{100});
  BOOST_TEST(fails_with(after(offset_reset::refuse, 5), errc::offset_out_of_range, "runs from 10 to 100"));
}

BOOST_AUTO_TEST_SUITE_END()
