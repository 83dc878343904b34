// SPDX-License-Identifier: Apache-2.0
// Queries of a local state that is large, or fails.
#include "support/checks.hpp"
#include "support/hooked_backend.hpp"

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
