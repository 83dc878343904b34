// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

namespace weir {

/// How long a commit or a stop may take, unless the caller gives a timeout.
inline constexpr std::chrono::milliseconds default_timeout = std::chrono::seconds{30};

/// Asks a consumer's actor to commit what is done. The reply is empty, or an error.
struct commit_request {
  std::chrono::milliseconds timeout = default_timeout; ///< The longest wait for Kafka to confirm the commit.
};

/// Asks a consumer's actor to drain, commit and end. The reply is empty, or an error.
struct stop_request {
  std::chrono::milliseconds timeout = default_timeout; ///< The time for draining and committing together.
};

/// Asks a consumer's actor for its `consumer_status`.
struct status_request {};

/// What has happened to partitions of a consumer. The numbers cross the wire, so new ones go last.
enum class assignment_change : std::uint8_t {
  assigned, ///< Nothing of these partitions is delivered before the reply.
  revoked,  ///< Their batches have been answered. They are committed and given up after the reply.
  lost,     ///< Another member may own them already, so nothing more is committed.
  deleted,  ///< Their topic was deleted. Offsets that the application keeps for them are void.
};

/// A request to a consumer's listener. The reply is empty or, to `assigned`, a `start_offsets`.
struct assignment_event {
  assignment_change change = assignment_change::assigned; ///< What has happened.
  partition_list partitions;                              ///< The partitions that it has happened to.
};

/// Where to start, in place of the committed offset and the start position. Partitions may be left out.
struct start_offsets {
  offset_map offsets; ///< The next record to read in each partition.
};

} // namespace weir
