// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "journal.hpp"
#include "model_topic.hpp"

#include <weir/protocol/messages.hpp>
#include <weir/runtime/base/waker.hpp>

namespace weir::test::simulated {

/// What one poller's Kafka clients know. The group and the requests under way may hold it after the poller has ended.
struct model_client {
  model_client(virtual_time& time, int number, std::shared_ptr<detail::waker> wake)
      : id{number}, wakeup{std::move(wake)}, to_coordinator{time}, from_coordinator{time} {}

  int id;
  std::shared_ptr<detail::waker> wakeup;
  channel to_coordinator;
  channel from_coordinator;
  std::vector<assignment_event> events;
  std::uint64_t generation = 0;
  std::set<std::int32_t> reading; ///< It has fetched these since they were last assigned.
  bool is_closed = false;
  bool is_dead = false; ///< Its process has ended.
  bool has_failed = false;
  bool has_reported_unclean_revocation = false;
  bool had_unclean_revocation = false; ///< Like the previous flag, but never cleared.
};

using shared_client = std::shared_ptr<model_client>;

/// Kafka's group coordinator. A rebalance takes partitions away, waits for their release, and then gives them out.
class model_group {
public:
  model_group(virtual_time& time, journal& notes, const model_topic& topic, group_protocol protocol)
      : time_{&time}, notes_{&notes}, topic_{&topic}, protocol_{protocol} {}

  void join(const shared_client& client);
  void release(const model_client& client);
  void leave(const model_client& client);

  /// The member's session has timed out, and it hears of that after `delay`. Returns the partitions that it had.
  std::set<std::int32_t> expel(const model_client& client, duration delay);

  /// Shares the partitions out anew, at random.
  void rebalance();

  [[nodiscard]] bool is_empty() const { return members_.empty(); }
  [[nodiscard]] bool has_unowned_partitions() const;
  [[nodiscard]] bool owns(const model_client& client, std::int32_t partition) const;
  [[nodiscard]] expected<void> admit_commit(const model_client& client, std::uint64_t generation) const;

private:
  struct member_state {
    shared_client client;
    std::uint64_t generation = 0; ///< 0 before the first assignment. No two members ever have the same.
    std::set<std::int32_t> owned{};
    std::set<std::int32_t> target{};
    std::optional<std::set<std::int32_t>> revoked{}; ///< The rebalance waits for their release.
  };

  enum class phase : std::uint8_t { stable, revoking, assigning };

  void assign_if_released();
  void assign();
  static void tell(const member_state& member, assignment_change change, const std::set<std::int32_t>& partitions,
                   duration delay, bool is_silent = false);

  virtual_time* time_;
  journal* notes_;
  const model_topic* topic_;
  group_protocol protocol_;
  std::map<int, member_state> members_;
  phase phase_ = phase::stable;
  bool is_rebalance_due_ = false;
  std::uint64_t generations_ = 0;
};

} // namespace weir::test::simulated
