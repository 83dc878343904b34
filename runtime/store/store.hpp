// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/position.hpp>

#include <optional>
#include <set>

namespace weir::detail {

/// Rises each time that a partition is taken.
enum class owner_number : std::uint64_t {};

/// Counts a partition's checkpoints, from 1.
enum class checkpoint_number : std::uint64_t {};

template <class Number>
Number following(Number number) {
  return Number{static_cast<std::uint64_t>(number) + 1};
}

/// What is fixed when a region is created.
struct region_layout {
  std::string name;
  std::uint32_t key_groups = 0;
  std::set<std::string> stages;
};

struct state_key {
  std::string stage;
  std::uint32_t key_group = 0;

  friend auto operator<=>(const state_key&, const state_key&) = default;
};

struct state_value {
  std::uint32_t schema_version = 0;
  std::string bytes;

  friend bool operator==(const state_value&, const state_value&) = default;
};

using partition_states = std::map<state_key, state_value>;

/// One partition's part of a checkpoint, without its state.
struct checkpoint_mark {
  owner_number owner{};
  checkpoint_number number{};
  offset next;
  timestamp time;
  bool is_prepared = false;
};

/// What a partition's new owner gets.
struct tenancy {
  owner_number owner{};
  offset initial = no_offset; ///< That of its first checkpoint.
  std::optional<checkpoint_mark> complete;
  std::optional<checkpoint_mark> prepared; ///< It must be settled before the next write.
  partition_states states;                 ///< Of `complete`.
  checkpoint_number last{};                ///< Its next checkpoint gets the number after this one.
};

/// What has changed in a partition since its last complete checkpoint.
struct partition_update {
  owner_number owner{};
  offset next;
  std::map<state_key, std::optional<state_value>> changed{}; ///< No value removes the state.
  bool forgets_the_rest = false;
  bool is_unchanged = false; ///< Only its owner number is checked.
  bool is_certain = false;   ///< It is complete at once, whatever the status of the write.
};

struct rewind_target {
  checkpoint_number number{};
  std::optional<offset> next{}; ///< In place of that checkpoint's.
};

/// A prepared checkpoint waits for a transaction to say whether it counts.
enum class checkpoint_status : std::uint8_t { prepared, complete };

/// Keeps one region's checkpoints. Each call blocks, applies whole or not at all, and is durable when it returns.
/// One thread at a time may use it.
///
/// A call under an old owner number fails with `errc::fenced`, and damage with `errc::unreadable_data`. After any other
/// failure it is unknown whether the call applied: take the partitions again.
class checkpoint_store {
public:
  virtual ~checkpoint_store() = default;

  /// Raises the partitions' owner numbers, so that their former owners can write no more.
  virtual expected<std::map<topic_partition, tenancy>> take(const std::set<topic_partition>& sources) = 0;

  virtual expected<void> write(const std::map<topic_partition, partition_update>& updates, timestamp time,
                               checkpoint_status status) = 0;

  /// Completes the partitions' prepared checkpoints, or drops them. A partition that has none stays as it is.
  virtual expected<void> settle(const std::map<topic_partition, owner_number>& owners, bool counts) = 0;

  /// The checkpoints that are kept, the oldest first.
  virtual expected<std::map<topic_partition, std::vector<checkpoint_mark>>> list() = 0;

  /// The state of one checkpoint; of the last complete one, if the number is 0. It fences nobody.
  virtual expected<partition_states> read(const topic_partition& source, checkpoint_number number) = 0;

  /// Adds a copy of a checkpoint as the newest, drops a prepared one, and fences the partitions' owners.
  virtual expected<void> rewind(const std::map<topic_partition, rewind_target>& targets, timestamp time) = 0;
};

} // namespace weir::detail
