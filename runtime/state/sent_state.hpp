// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/state/state_backend.hpp>
#include <weir/runtime/store/runs.hpp>

#include <mutex>

namespace weir::detail {

/// The state of a partition on which a checkpoint builds, and the state that it makes if anything has changed.
struct state_step {
  state_id base;
  state_id next;
};

/// A remote task's own copy of its part of a partition, for one epoch. It knows which state it has, so that the task of
/// the next epoch can go on with its entries.
class sent_state final : public checkpoint_reader {
public:
  /// Begins without entries. The pages of the state `wanted` follow, unless `take_over` succeeds.
  explicit sent_state(state_id wanted) : id_{wanted} {}

  /// Takes the entries of an earlier epoch's copy, if they are of the wanted state with or without its last capture.
  /// That copy's reads fail from then on. No other thread may know this one yet.
  bool take_over(sent_state& earlier);
  void add_page(const entry_list& page, bool is_last);

  /// A barrier has come, so the checkpoint of the last capture is complete, and has the state `base`.
  void note_barrier(state_id base);
  /// Keeps a capture apart, since a reset may undo it. `changes` may be null.
  void note_captured(state_id next, shared_entries changes);

  expected<bool> get(std::string_view key, std::string& value) const override;
  [[nodiscard]] expected<entry_list> scan(key_range range, std::size_t page_bytes) const override;
  [[nodiscard]] std::uint64_t generation() const override { return generation_; }

private:
  void apply_captured();

  mutable std::mutex mutex_;
  std::unique_ptr<state_backend> entries_ = make_memory_backend(); ///< Null once another copy has taken them.
  state_id id_;
  bool is_whole_ = false;
  std::optional<state_id> captured_id_;
  shared_entries captured_;
  std::uint64_t generation_ = 0; ///< Only the task's thread uses it.
};

} // namespace weir::detail
