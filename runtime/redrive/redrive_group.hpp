// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/kafka/member.hpp>

namespace weir::detail {

/// The group in which a redrive keeps its progress. A run sends only while the group has assigned it all partitions,
/// so that two runs do not send the same letters. Each call blocks.
class redrive_group {
public:
  /// Connects, and does not join yet. A wait for the group fails with `errc::stopped` once `is_stopped()`.
  static expected<std::unique_ptr<redrive_group>> make(settings options, std::function<bool()> is_stopped);

  redrive_group(settings options, std::unique_ptr<kafka::member> client, std::function<bool()> is_stopped)
      : options_{std::move(options)}, client_{std::move(client)}, is_stopped_{std::move(is_stopped)} {}
  redrive_group(const redrive_group&) = delete;
  redrive_group& operator=(const redrive_group&) = delete;
  ~redrive_group() { client_->close(); }

  [[nodiscard]] kafka::cluster cluster() const { return client_->cluster(); }

  /// Joins, and waits until this member has all of the partitions.
  expected<void> join(const partition_list& sources);

  /// Sees a rebalance through, if there is one. Fails if another member stays, or has committed meanwhile.
  expected<void> keep();

  /// Commits what differs from the last commit, and tries again for `broker_timeout`.
  expected<void> commit(commit_map commits);

private:
  expected<void> serve();
  expected<void> await_all();

  settings options_;
  std::unique_ptr<kafka::member> client_;
  std::function<bool()> is_stopped_;
  std::set<topic_partition> wanted_;
  std::optional<std::set<topic_partition>> assigned_; ///< Empty while the group rebalances.
  bool has_rebalanced_ = false;
  commit_map committed_;
};

} // namespace weir::detail
