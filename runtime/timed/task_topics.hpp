// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/timed/task_group.hpp>
#include <weir/runtime/kafka/admin.hpp>
#include <weir/runtime/store/store.hpp>

/// The topics of a region with time. All calls that take an `admin` block.
namespace weir::detail {

/// Sets the numbers of partitions and senders in `layout`, and refuses inputs of one group whose numbers differ.
/// `counts` has the application's topics, and the rekey topics that exist.
expected<void> set_task_counts(task_layout& layout, const std::map<std::string, std::int32_t>& counts);

/// Counts the partitions, creates the rekey topics that are new, and checks that Kafka deletes nothing from them.
expected<void> prepare_task_topics(task_layout& layout, kafka::admin& admin, checkpoint_store& store);

/// Deletes the records of rekey topics that no kept checkpoint needs.
class rekey_trimmer {
public:
  explicit rekey_trimmer(settings options) : admin_{std::move(options)} {}

  /// Trims those of the partitions that are of rekey topics.
  expected<void> trim(checkpoint_store& store, const partition_list& sources, const task_layout& layout);

private:
  kafka::admin admin_;
  offset_map trimmed_;
};

} // namespace weir::detail
