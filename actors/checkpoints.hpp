// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/region_options.hpp>
#include <weir/protocol/state_bytes.hpp>
#include <weir/protocol/state_query.hpp>

namespace weir {

namespace detail {
class sql_store;
} // namespace detail

/// What to go back to. With neither `number` nor `time`, it is the last checkpoint.
struct rewind_request {
  partition_list partitions{};           ///< The partitions to rewind; all if empty.
  std::optional<std::uint64_t> number{}; ///< The checkpoint with this number.
  std::optional<timestamp> time{};       ///< The last checkpoint at or before it.
  std::optional<offset> next{};          ///< Go on here, with that checkpoint's state.
  std::string topic{};                   ///< All partitions of this topic, in place of `partitions`.
};

/// A region's checkpoints, seen from outside. Every call blocks, and works while the region runs. The calls that only
/// read leave a store of an earlier format as it is, and the others migrate the region.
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

  /// Does what `read` does for several partitions as of one moment, and holds little in memory however large the state
  /// is. The states come by stage, then in the order of their keys' bytes, and then by partition. An error of `visit`
  /// ends it. `visit` must not use this object.
  [[nodiscard]] expected<void> for_each(const partition_list& sources,
                                        const std::function<expected<void>(const stored_state&)>& visit,
                                        std::uint64_t number = 0) const;

  /// Adds copies of earlier checkpoints as the newest, and returns those that were copied. A member of a group that is
  /// running resets to them; a consumer with explicit partitions stops.
  [[nodiscard]] expected<std::vector<checkpoint_info>> rewind(const rewind_request& wanted) const;

  /// Lets a region with state per key read a topic of up to `count` partitions, before or after they are added. A key
  /// that moves to another partition starts there with empty state.
  [[nodiscard]] expected<void> accept_partitions(const std::string& topic, std::int32_t count) const;

  /// Gives a stage's stored state another name. Members that still run with the old name stop.
  [[nodiscard]] expected<void> rename_stage(const std::string& from, const std::string& to) const;

  /// Deletes a stage's state from all checkpoints, for good. Members that still run with that stage stop.
  [[nodiscard]] expected<void> remove_stage(const std::string& name) const;

  /// Copies the region with all its kept checkpoints, as of one moment, into another store of either kind. That backs
  /// it up, or restores it from a backup. The copy is checked on its way, and applies whole or not at all. If the other
  /// store has the region already, the call fails unless `replaces` is set. Its other regions stay as they are.
  [[nodiscard]] expected<void> copy_to(const store_address& target, bool replaces = false) const;

private:
  checkpoints() = default;

  std::shared_ptr<detail::sql_store> store_;
  std::string region_;
  bool has_shared_state_ = false;
};

} // namespace weir
