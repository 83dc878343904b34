// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/region_options.hpp>
#include <weir/protocol/state_bytes.hpp>

namespace weir {

namespace detail {
class checkpoint_store;
} // namespace detail

/// One stored checkpoint of one partition.
struct checkpoint_info {
  topic_partition source;   ///< The partition. With no topic, it is the region's shared state and its assignment.
  std::uint64_t number = 0; ///< The checkpoint's number. A later checkpoint has a greater one.
  offset next;              ///< The first record that the state does not include.
  timestamp time;           ///< When the checkpoint was taken.
  bool is_prepared = false; ///< It waits for its transaction, and does not count yet.
};

/// One state of one stage in a checkpoint.
struct stored_state {
  std::string stage;              ///< The stage's name.
  std::uint32_t version = 0;      ///< The `stage::version` under which it was stored.
  std::optional<std::string> key; ///< For state per key, the key's bytes as Kafka has them.
  std::string bytes;              ///< The state, which `from_bytes` reads.
};

/// What to go back to. With neither `number` nor `time`, it is the last checkpoint.
struct rewind_request {
  partition_list partitions{};           ///< The partitions to rewind; all if empty.
  std::optional<std::uint64_t> number{}; ///< The checkpoint with this number.
  std::optional<timestamp> time{};       ///< The last checkpoint at or before it.
  std::optional<offset> next{};          ///< Go on here, with that checkpoint's state.
  std::string topic{};                   ///< All partitions of this topic, in place of `partitions`.
};

/// A region's checkpoints, seen from outside. Every call blocks, and works while the region runs.
class checkpoints {
public:
  /// Opens a region in an existing store, and creates nothing. The name may be left out if the store has one region.
  static expected<checkpoints> open(const store_address& store, const std::string& region = {});

  /// The region's name in the store.
  [[nodiscard]] const std::string& region() const { return region_; }

  /// Lists the stored checkpoints by partition, the oldest first.
  [[nodiscard]] expected<std::vector<checkpoint_info>> list() const;

  /// All state of one checkpoint; of the last, if the number is 0. For shared state, give a default `topic_partition`.
  [[nodiscard]] expected<std::vector<stored_state>> read(const topic_partition& source, std::uint64_t number = 0) const;

  /// Adds copies of earlier checkpoints as the newest, and returns those that were copied. A member of a group that is
  /// running resets to them; a consumer with explicit partitions stops.
  [[nodiscard]] expected<std::vector<checkpoint_info>> rewind(const rewind_request& wanted) const;

  /// Lets a region with state per key read a topic of up to `count` partitions, before or after they are added. A key
  /// that moves to another partition starts there with empty state.
  [[nodiscard]] expected<void> accept_partitions(const std::string& topic, std::int32_t count) const;

private:
  checkpoints() = default;

  std::shared_ptr<detail::checkpoint_store> store_;
  std::string region_;
  bool has_shared_state_ = false;
};

} // namespace weir
