// SPDX-License-Identifier: Apache-2.0
// Which copy of a partition's state a remote task finds on its node after a reset.
#include <weir/runtime/region/node_state.hpp>

#include <boost/test/unit_test.hpp>

using namespace weir;
using namespace weir::detail;

namespace {

/// The node has the state `base`, and has captured `next` on top of it.
struct node_with_capture {
  node_with_capture() {
    first->add_page(*one_entry("old"), true);
    first->note_barrier(base);
    first->note_captured(next, one_entry("new"));
  }

  static shared_entries one_entry(std::string_view value) {
    auto entries = std::make_shared<entry_list>();
    entries->add({"key", value});
    return entries;
  }

  node_state::claimed claim(std::uint64_t in_epoch, state_id wanted, std::uint32_t workers = 2) {
    return node.claim(region_epoch{in_epoch}, {1, 0}, workers, {"t", 0}, wanted);
  }

  static std::string value_in(const node_state::claimed& found) {
    std::string value;
    std::ignore = found.copy->get("key", value);
    return found.is_whole ? value : value + "lacking";
  }

  state_id base{7, 1};
  state_id next{7, 2};
  node_state node;
  std::shared_ptr<sent_state> first = claim(1, base).copy;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(node_states, node_with_capture)

BOOST_AUTO_TEST_CASE(a_capture_whose_checkpoint_has_failed_is_undone_and_the_old_task_reads_nothing_more) {
  BOOST_TEST(value_in(claim(2, base)) == "old");
  std::string value;
  BOOST_TEST(!first->get("key", value).has_value());
  BOOST_TEST(value_in(claim(3, next)) == "lacking");
}

BOOST_AUTO_TEST_CASE(a_capture_whose_checkpoint_is_complete_counts_through_any_number_of_resets) {
  BOOST_TEST(value_in(claim(2, next)) == "new");
  BOOST_TEST(value_in(claim(3, next)) == "new");
}

BOOST_AUTO_TEST_CASE(another_owners_state_must_be_sent) {
  BOOST_TEST(value_in(claim(2, {8, 2})) == "lacking");
}

BOOST_AUTO_TEST_CASE(another_share_of_the_keys_must_be_sent_and_again_if_it_has_not_come_whole) {
  const auto half = claim(2, base, 3);
  BOOST_TEST(value_in(half) == "lacking");
  half.copy->add_page(*one_entry("half"), false);
  BOOST_TEST(value_in(claim(3, base, 3)) == "lacking");
}

BOOST_AUTO_TEST_CASE(a_late_task_of_an_old_epoch_takes_nothing_from_the_present_one) {
  const auto present = claim(3, base);
  BOOST_TEST(value_in(claim(2, base)) == "lacking");
  node.drop(region_epoch{2}, {1, 0}, {"t", 0});
  BOOST_TEST(value_in(present) == "old");
  BOOST_TEST(value_in(claim(4, base)) == "old");
}

BOOST_AUTO_TEST_SUITE_END()
