// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

/// The requests that an actor gets, beside batches, as a task of a region. An error as the reply resets the region.
namespace weir {

/// No batch follows until the checkpoint is taken. Answer the batches that you hold, finish your work, and then reply.
struct region_drain {};

/// Asks for a `saved_states`. The state is that of all records before `offsets`, which names every partition held.
struct region_checkpoint {
  offset_map offsets; ///< The next record of each partition.
};

/// Each partition's state, in any form; see `to_bytes`. One that is left out stays as it was saved last.
struct saved_states {
  std::map<topic_partition, std::string> states; ///< The bytes to store for each partition.
};

/// Forget the state of `dropped`, and then take up the partitions of `offsets`, whose records go on from there. One
/// that has no entry in `states` starts empty. The reply is empty.
struct region_reset {
  partition_list dropped;                        ///< The partitions whose state to forget.
  offset_map offsets;                            ///< The partitions to take up, each with its next record.
  std::map<topic_partition, std::string> states; ///< What the checkpoint has of their `saved_states`.
};

} // namespace weir
