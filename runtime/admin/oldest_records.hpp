// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>

namespace weir::detail {

/// The offsets of a partition that a group has yet to pass.
struct backlog {
  offset from;
  offset end;
};

/// What a consumer would get first from a backlog.
struct oldest_record {
  enum class outcome : std::uint8_t {
    unknown,          ///< `problem` says why, if it was looked for.
    found,            ///< It is `at`, with the timestamp `time`.
    no_records,       ///< The backlog has only markers, aborted records, and the gaps that compaction leaves.
    open_transaction, ///< Nothing can be read before a transaction ends.
  };

  outcome kind = outcome::unknown;
  offset at = no_offset;
  std::optional<timestamp> time{};
  std::optional<error> problem{};
};

/// Fetches the first record of each backlog, without a group. Kafka has no cheaper way to give the timestamp at an
/// offset. It blocks, for at most about `broker_timeout`, and takes the longest backlogs first.
std::map<topic_partition, oldest_record> find_oldest_records(const settings& options,
                                                             const std::map<topic_partition, backlog>& backlogs);

} // namespace weir::detail
