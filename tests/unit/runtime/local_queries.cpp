// SPDX-License-Identifier: Apache-2.0
// Queries of a local state that is large, or fails.
#include "support/checks.hpp"
#include "support/hooked_backend.hpp"

#include <weir/protocol/commands.hpp>
#include <weir/protocol/output.hpp>
#include <weir/runtime/state/state_queries.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

/// Two partitions, in which the map of the key `k` has 250 elements each.
struct queried_maps {
  queried_maps() {
    for (const auto partition : {0, 1}) {
      const auto entries = std::make_shared<entry_list>();
      for (int element = 1000; element < 1250; ++element)
        entries->add({element_key(state_key(stage_id{1}, "k"), std::to_string(element * (partition + 1))),
                      tagged_value({}, "v")});
      const auto lease = state.lease({"t", partition});
      must(lease->open({}, {}));
      must(lease->apply({}, entries));
      lease->set_status(local_state::status::served);
    }
    state.note_partition_count("t", 2);
  }

  backend_hooks hooks;
  region_state state{{.schemas = {{"s", stage_scope::key, stage_id{1}, {0, state_kind::map}, "string"}}},
                     std::make_unique<hooked_backends>(hooks)};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(local_queries, queried_maps)

BOOST_AUTO_TEST_CASE(a_failed_read_of_a_later_page_fails_the_query_for_a_key) {
  BOOST_TEST(must(answer_query(state, {"s", "k"}, 1h)).states.size() == 500U);
  hooks.sound_scans = 1;
  BOOST_TEST(fails_with(answer_query(state, {"s", "k"}, 1h), errc::client_failed, "a block is damaged"));
}

BOOST_AUTO_TEST_CASE(a_scan_that_is_out_of_time_ends_early_and_its_pages_have_each_state_once) {
  for (const auto limit : {7U, 1000U}) {
    state_query scan{.stage = "s", .limit = limit};
    offsets found;
    for (bool has_more = true; has_more; has_more = !scan.resume.empty()) {
      const auto page = must(answer_query(state, scan, 0ms));
      BOOST_REQUIRE(!page.states.empty() && page.states.size() <= std::min(limit, 200U));
      for (const auto& next : page.states)
        found.push_back(std::stoll(next.element.value()));
      scan.resume = page.resume;
    }
    auto wanted = range(1000, 1250);
    for (const auto element : range(1000, 1250))
      wanted.push_back(2 * element);
    CHECK_SAME(found, wanted);
  }
}

BOOST_AUTO_TEST_CASE(a_resume_is_refused_by_any_query_but_its_own) {
  state_query scan{.stage = "s", .from = "b", .limit = 1};
  scan.resume = must(answer_query(state, scan)).resume;
  for (auto other : {state_query{"s", "a"}, state_query{"s", "b"}, state_query{.stage = "s", .from = "a"},
                     state_query{.stage = "s", .from = "b", .until = "z"},
                     state_query{.stage = "s", .from = "b", .partitions = {{"t", 0}}}}) {
    other.resume = scan.resume;
    BOOST_TEST(fails_with(answer_query(state, other), errc::invalid_command, "a reply to this query"));
  }
  scan.limit = 1000;
  BOOST_TEST(must(answer_query(state, scan, 1h)).states.size() == 499U);
  scan.resume += 'x';
  BOOST_TEST(fails_with(answer_query(state, scan), errc::invalid_command, "resume is not"));
}

BOOST_AUTO_TEST_CASE(a_topic_or_partition_that_no_member_can_have_is_refused_by_name) {
  const auto ask = [](const region_state& asked, const topic_partition& target) {
    return answer_query(asked, {.stage = "s", .key = "k", .partitions = {target}});
  };
  BOOST_TEST(fails_with(ask(state, {"nope", 0}), errc::unknown_topic, "'nope'; it reads [t]"));
  BOOST_TEST(fails_with(ask(state, {"nope", all_partitions}), errc::unknown_topic, "'nope'"));
  BOOST_TEST(fails_with(ask(state, {"t", 2}), errc::unknown_partition, "no t[2]; the topic had 2"));
  state.note_partition_count("t", 3);
  BOOST_TEST(fails_with(ask(state, {"t", 2}), errc::not_owner, "t[2]"));

  const region_state unsure{{.schemas = state.plan().schemas, .topics = {"t"}, .has_pattern = true},
                            std::make_unique<hooked_backends>(hooks)};
  BOOST_TEST(fails_with(ask(unsure, {"nope", 0}), errc::not_owner, "nope[0]"));
  BOOST_TEST(fails_with(ask(unsure, {"t", 9}), errc::not_owner, "t[9]"));
}

BOOST_AUTO_TEST_CASE(a_query_names_the_cause_of_a_backoff_until_the_next_lease) {
  const auto lease = state.lease({"t", 0});
  lease->set_backoff_cause("no node");
  BOOST_TEST(
      fails_with(answer_query(state, state_query{"s"}), errc::try_later, "waits before restoring t[0]: no node"));
  const auto later = state.lease({"t", 0});
  lease->set_backoff_cause("too late");
  BOOST_TEST(fails_with(answer_query(state, state_query{"s"}), errc::try_later, "is restoring t[0]"));
}

BOOST_AUTO_TEST_CASE(a_range_that_ends_before_it_begins_is_refused) {
  BOOST_TEST(fails_with(answer_query(state, {.stage = "s", .from = "b", .until = "a"}), errc::invalid_command,
                        "from is behind until"));
  BOOST_TEST(must(answer_query(state, {.stage = "s", .from = "k", .until = "k"})).states.empty());
}

BOOST_AUTO_TEST_CASE(a_number_of_another_width_is_not_taken_for_one_with_a_built_in_codec) {
  BOOST_TEST(describe_type<std::int16_t>() == "short");
  BOOST_TEST(describe_type<std::uint64_t>() == "uint64");
}

BOOST_AUTO_TEST_SUITE_END()
