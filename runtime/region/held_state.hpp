// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/state/state_load.hpp>

namespace weir::detail {

/// What a region holds of one partition's state in one epoch. Queries find the partition for as long as this lives.
class held_state {
public:
  explicit held_state(std::shared_ptr<state_lease> lease) : lease_{std::move(lease)} {}
  held_state(const held_state&) = delete;
  held_state& operator=(const held_state&) = delete;
  ~held_state() { lease_->set_status(local_state::status::released); }

  [[nodiscard]] const std::shared_ptr<state_lease>& lease() const { return lease_; }
  [[nodiscard]] const state_upgrade& upgrade() const { return upgrade_; }
  [[nodiscard]] std::uint64_t bytes() const { return static_cast<std::uint64_t>(std::max<std::int64_t>(bytes_, 0)); }

  /// The backend has the partition's last checkpoint.
  void note_loaded(state_load::target& loaded) {
    upgrade_ = std::move(loaded.upgrade);
    for (const auto& next : loaded.chain)
      bytes_ += next.growth;
    lease_->set_status(local_state::status::served);
  }

  /// The backend has one more checkpoint.
  void note_applied(const partition_update& update, state_upgrade next) {
    upgrade_ = std::move(next);
    bytes_ += update.changed ? update.changed->growth : 0;
  }

private:
  std::shared_ptr<state_lease> lease_;
  state_upgrade upgrade_;
  std::int64_t bytes_ = 0;
};

} // namespace weir::detail
