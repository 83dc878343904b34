// SPDX-License-Identifier: Apache-2.0
// Which output a partition takes to be in Kafka already.
#include "support/checks.hpp"

#include <weir/runtime/region/checkpoint_name.hpp>
#include <weir/runtime/region/owned_partition.hpp>

using namespace weir;
using namespace weir::detail;

BOOST_AUTO_TEST_SUITE(owned_partitions)

BOOST_AUTO_TEST_CASE(only_a_seek_backward_ends_catching_up) {
  region_rules rules;
  rules.name = "sums";
  rules.is_transactional = true;
  const topic_partition source{"orders", 0};
  grant given;
  given.committed = offset{100};
  given.committed_metadata = with_checkpoint("weir1", rules.name, {owner_number{1}, checkpoint_number{9}});
  restored_partition backup;
  backup.owner = owner_number{2};
  backup.last = checkpoint_number{3};
  backup.complete = checkpoint_mark{owner_number{1}, backup.last, offset{10}, {}};

  const auto commit_after_seek = [&](std::int64_t target, std::optional<offset> read_to) {
    owned_partition partition{rules, given,
                              std::make_shared<state_lease>(std::make_shared<local_state>(source, nullptr))};
    partition.adopt(source, backup, true, 0);
    if (read_to)
      partition.note_opened();
    partition.seek(offset{target});
    return partition.commit_for(partition.make_update(read_to.value_or(partition.resume_at()))).position.value;
  };
  BOOST_TEST(commit_after_seek(50, offset{20}) == 100);
  BOOST_TEST(commit_after_seek(150, offset{20}) == 150);
  BOOST_TEST(commit_after_seek(15, offset{20}) == 15);
  BOOST_TEST(commit_after_seek(15, std::nullopt) == 100);
  BOOST_TEST(commit_after_seek(5, std::nullopt) == 5);
}

BOOST_AUTO_TEST_SUITE_END()
