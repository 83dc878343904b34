// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/types.hpp>
#include <weir/runtime/offsets/done_set.hpp>

/// Version 2 of commit metadata: a `start_marker`, and the records that are done beyond the commit.
namespace weir::detail {

/// Kafka's default for `offset.metadata.max.bytes`.
inline constexpr std::size_t default_metadata_bytes = 4096;

/// Whose commit it is. The checksum covers this and the offset, so a set that is copied elsewhere counts as damaged.
struct commit_owner {
  std::string group;
  topic_partition source;
};

bool has_done_set(std::string_view metadata);

/// Gives the version 1 part of any metadata.
std::string without_done_set(std::string_view metadata);

/// The bits that metadata of at most `max_bytes` has for the ranges and keys of a set.
std::size_t done_set_room(std::string_view metadata, std::size_t max_bytes);

/// Puts a set into the commit's metadata, in place of any that it has. Only the first ranges of a set that is too large
/// are written, so that the others are repeated.
stored_commit with_done_set(stored_commit commit, const commit_owner& owner, done_set done, std::size_t max_bytes);

/// Gives an empty set if the metadata has none. Fails if it is damaged, or is for another owner or offset.
expected<done_set> read_done_set(const stored_commit& commit, const commit_owner& owner);

/// Fills metadata up to `bytes` with a field that means nothing.
std::string with_padding(std::string metadata, std::size_t bytes);

} // namespace weir::detail
