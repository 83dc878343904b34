// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>
#include <weir/runtime/direct/messages/epoch_end.hpp>

namespace weir::detail::direct {

/// The leader epochs of a partition's batches, as far as they were fetched. A new leader can tell from the last one
/// whether its log still has them all (KIP-320).
class epoch_history {
public:
  /// Notes a batch that begins at `first`. No checksum covers its epoch, so one that falls is ignored.
  void note(std::int32_t epoch, offset first) {
    constexpr std::size_t max_kept = 64;
    if (epoch <= last())
      return;
    if (starts_.size() == max_kept)
      starts_.erase(starts_.begin());
    starts_.emplace(epoch, first);
  }

  /// Forgets the batches from `position` on.
  void rewind_to(offset position) {
    std::erase_if(starts_, [position](const auto& entry) { return entry.second >= position; });
  }

  void clear() { starts_.clear(); }

  [[nodiscard]] std::int32_t last() const { return starts_.empty() ? no_epoch : starts_.rbegin()->first; }

  /// How far the leader's log is the one that was fetched. The leader may lack the later epochs altogether.
  [[nodiscard]] offset intact_to(const epoch_end& answer) const {
    const auto unknown = starts_.upper_bound(answer.epoch);
    return unknown == starts_.end() ? answer.end : std::min(answer.end, unknown->second);
  }

private:
  std::map<std::int32_t, offset> starts_;
};

} // namespace weir::detail::direct
