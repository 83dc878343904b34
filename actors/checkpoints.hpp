// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/region_options.hpp>
#include <weir/protocol/state_bytes.hpp>

namespace weir {

namespace detail {
class checkpoint_store;
} // namespace detail

struct checkpoint_info {
  topic_partition source; ///< With no topic, it has the region's shared state and its assignment.
  std::uint64_t number = 0;
  offset next;
  timestamp time;
  bool is_prepared = false; ///< It waits for its transaction, and does not count yet.
};

struct stored_state {
  std::string stage;
  std::uint32_t version = 0;
  std::optional<std::string> key; ///< As Kafka has it.
  std::string bytes;              ///< See `from_bytes`.
};

/// What to go back to. With neither `number` nor `time`, it is the last checkpoint.
struct rewind_request {
  partition_list partitions{}; ///< If empty, all.
  std::optional<std::uint64_t> number{};
  std::optional<timestamp> time{}; ///< The last checkpoint at or before it.
  std::optional<offset> next{};    ///< Go on here, with that checkpoint's state.
  std::string topic{};             ///< All its partitions, in place of `partitions`.
};

/// A region's checkpoints, seen from outside. Every call blocks, and works while the region runs.
class checkpoints {
public:
  /// It creates nothing. The name may be left out if the store has one region.
  static expected<checkpoints> open(const store_address& store, const std::string& region = {});

  [[nodiscard]] const std::string& region() const { return region_; }

  /// By partition, the oldest first.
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
