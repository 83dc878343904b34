// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <atomic>

namespace weir::detail {

/// Lets a job on a side thread commit, until the poller withdraws that because the job's partitions change hands.
class commit_permit {
public:
  /// Runs `commit`, unless the permit has been withdrawn.
  template <class Action>
  void use(Action commit) {
    is_in_use_ = true; // Set before the check, so that either this thread or the poller sees the other.
    if (!is_withdrawn_)
      commit();
    is_in_use_ = false;
  }

  void withdraw() { is_withdrawn_ = true; }
  [[nodiscard]] bool is_withdrawn() const { return is_withdrawn_; }
  /// Whether a commit may be on its way, and could overwrite that of the partitions' next owner.
  [[nodiscard]] bool is_in_use() const { return is_in_use_; }

private:
  std::atomic<bool> is_withdrawn_ = false;
  std::atomic<bool> is_in_use_ = false;
};

} // namespace weir::detail
