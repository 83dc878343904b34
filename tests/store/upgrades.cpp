// SPDX-License-Identifier: Apache-2.0
// The headers of stages, while their states are checked and migrated.
#include "stores.hpp"

#include <weir/runtime/state/state_backend.hpp>
#include <weir/runtime/state/state_upgrade.hpp>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

/// Two stages with states of version 1 and no headers, as release 0.1 leaves them. The first now has version 2.
struct headerless_stages {
  headerless_stages() {
    for (const auto id : {stage_id{1}, stage_id{2}}) {
      must(state->write(changes_of({{"a", "1"}, {"b", "2"}, {"c", "3"}}, id)->bytes(), ""));
      schemas.push_back({"stage", stage_scope::key, id, {1, state_kind::value, "", "s"}});
      schemas.back().check = [](std::string_view) { return expected<void>{}; };
    }
    schemas[0].type.version = 2;
    schemas[0].migrate = [](std::uint32_t, std::string_view bytes) { return std::string{bytes}; };
  }

  /// Begins anew, as after a reset, and stores the first checkpoint.
  [[nodiscard]] expected<state_upgrade> start() const {
    auto upgrade = state_upgrade::begin(schemas, {"t", 0}, *state);
    while (upgrade && !upgrade->has_read_all() && !upgrade->has_slice())
      if (const auto advanced = upgrade->advance(*state, 1); !advanced)
        return fail(advanced.error());
    if (upgrade && upgrade->pending())
      must(state->write(upgrade->pending()->bytes(), ""));
    return upgrade;
  }

  std::unique_ptr<state_backend> state = make_memory_backend();
  std::vector<state_schema> schemas;
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(upgrades, headerless_stages)

BOOST_AUTO_TEST_CASE(a_reset_after_each_slice_refuses_no_stage_and_the_end_is_known_at_each_later_start) {
  for (int slice = 0; slice < 3; ++slice)
    BOOST_TEST(must(start()).migrated() == 1U);
  BOOST_TEST(must(start()).has_migrated_all());
  const auto later = must(start());
  BOOST_CHECK(later.has_migrated_all() && !later.pending());
  schemas[0].migrate = {};
  BOOST_TEST(!must(start()).has_migrated_all());
}

BOOST_AUTO_TEST_CASE(a_stage_without_migrate_is_checked_before_another_is_migrated) {
  schemas[1].check = [](std::string_view) -> expected<void> { return fail(errc::unreadable_data, "no fit"); };
  BOOST_TEST(fails_with(start(), errc::unreadable_data, "no fit"));
}

BOOST_AUTO_TEST_CASE(a_shape_is_not_stored_before_its_states_are_checked) {
  schemas[1].migrate = schemas[0].migrate;
  must(start());
  schemas[1].type.shape = "i8";
  BOOST_TEST(succeeds(start()));
}

BOOST_AUTO_TEST_CASE(a_migration_that_has_begun_needs_migrate) {
  must(start());
  schemas[0].migrate = {};
  BOOST_TEST(fails_with(start(), errc::unsupported, "has not finished"));
}

BOOST_AUTO_TEST_CASE(an_empty_partition_counts_as_migrated) {
  state = make_memory_backend();
  BOOST_TEST(must(start()).has_migrated_all());
}

BOOST_AUTO_TEST_SUITE_END()
