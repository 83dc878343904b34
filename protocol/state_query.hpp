// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>

#include <optional>

/// \file
/// What a region's checkpoints hold, and the request that reads it from a running region.

namespace weir {

/// One stored checkpoint of one partition.
struct checkpoint_info {
  topic_partition source;   ///< The partition. With no topic, it is the region's shared state and its assignment.
  std::uint64_t number = 0; ///< The checkpoint's number. A later checkpoint has a greater one.
  offset next;              ///< The first record that the state does not include.
  timestamp time;           ///< When the checkpoint was taken.
  bool is_prepared = false; ///< It waits for its transaction, and does not count yet.
  /// In the reply to a query of a region with time: the clock of the task that has the state, once it has one.
  std::optional<timestamp> watermark{};
};

/// One state of one stage in a checkpoint, or one element of a `state_map` or `state_list`.
struct stored_state {
  std::string stage;              ///< The stage's name.
  std::uint32_t version = 0;      ///< The `stage::version` under which it was stored.
  std::optional<std::string> key; ///< For state per key, the key's bytes, after any interceptors.
  std::string bytes;              ///< The state, which `from_bytes` reads.
  topic_partition source{};       ///< The partition that it belongs to.
  /// Which element of a map or list it is. The bytes sort as the elements do, and `state_map::key_of` reads them.
  std::optional<std::string> element{};
};

/// The most states in one `state_reply`.
inline constexpr std::uint32_t max_query_limit = 10'000;

/// Asks a running region for state from its last complete checkpoint, which no reset takes back. The reply is a
/// `state_reply`, or an error.
///
/// A member answers `errc::not_owner` if the state could be in a partition that it does not have, and
/// `errc::try_later` while it restores one. So a reply without states means that there are none.
struct state_query {
  std::string stage;                  ///< The name of a stage with state.
  std::optional<std::string> key{};   ///< Gets the key with these bytes; see `stored_state`. If absent, it is a scan.
  std::optional<std::string> from{};  ///< The first key of a scan. If absent, the state without a key comes first.
  std::optional<std::string> until{}; ///< The first key that a scan leaves out. Keys are ordered by their bytes.
  /// Where to look; in all partitions if empty. A target may have `all_partitions` as its partition.
  partition_list partitions{};
  /// The most states in the reply, from 1 to `max_query_limit`. A reply also ends at 4 MiB, or if it takes long.
  std::uint32_t limit = 1000;
  std::string resume{}; ///< The `resume` of the reply to the same query, to get the states that follow.
};

/// The reply to a `state_query`.
struct state_reply {
  std::vector<stored_state> states;         ///< In the order of their keys, their elements, and then their partitions.
  std::vector<checkpoint_info> checkpoints; ///< The checkpoint of each partition that was read.
  std::string resume;                       ///< Empty if no states follow.
};

} // namespace weir
