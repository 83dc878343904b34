// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/cluster.hpp>

namespace weir::detail {

/// The offsets from `from` to before `to`.
struct log_range {
  offset from;
  offset to;
};

using range_map = std::map<topic_partition, log_range>;

/// Finds where the `options.last` last records of each range begin. Markers of transactions, aborted records and
/// compaction leave offsets without a record, so it reads backwards in growing steps, and counts. It blocks.
expected<offset_map> find_last_records(const settings& options, const kafka::cluster& cluster, const range_map& ranges);

} // namespace weir::detail
