// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/owned_partition.hpp>

namespace weir::detail {

/// Whether a partition's prepared checkpoint counts, given the checkpoint that the group's commit names. Fails if the
/// commit names neither that checkpoint nor the one before it.
[[nodiscard]] expected<bool> prepared_checkpoint_counts(const topic_partition& source, const restored_partition& taken,
                                                        std::optional<checkpoint_name> named);

/// Fails if the store and Kafka do not fit together, so that reading the partition could lose or double data.
[[nodiscard]] expected<void> check_start(const region_rules& rules, const topic_partition& source, const grant& given,
                                         const restored_partition& taken);

/// Returns a warning if a client that is no region has made the group's commit. That commit is all that shows a lost or
/// restored store, so the region cannot detect either once it is overwritten.
[[nodiscard]] std::optional<std::string> foreign_commit_warning(const region_rules& rules,
                                                                const topic_partition& source,
                                                                const owned_partition& partition, bool has_checkpoint);

} // namespace weir::detail
