// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/sql_store.hpp>

namespace weir::detail {

using rewind_targets = std::map<topic_partition, rewind_target>;
using checkpoint_lists = std::map<topic_partition, std::vector<checkpoint_mark>>;

/// How the operator has chosen the checkpoints. With neither, they are the last ones.
struct rewind_choice {
  bool is_by_number = false;
  std::optional<timestamp> time{};
};

/// Makes a rewind fit a region with time. It adds the other partitions of each task that goes back, and fails if the
/// tasks could not go on from the result. The targets of any other region stay as they are.
expected<rewind_targets> fit_rewind_to_tasks(sql_store& store, const checkpoint_lists& kept, rewind_targets targets,
                                             const rewind_choice& choice);

} // namespace weir::detail
