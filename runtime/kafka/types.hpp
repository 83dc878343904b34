// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

namespace weir::detail {

/// A commit as Kafka stores it.
struct stored_commit {
  offset position;
  std::string metadata;

  friend bool operator==(const stored_commit&, const stored_commit&) = default;
};

using commit_map = std::map<topic_partition, stored_commit>;

/// The first and the next offset of each partition's log.
struct log_bounds {
  offset_map beginnings;
  offset_map ends;
};

} // namespace weir::detail
