// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "ledger.hpp"
#include "model_group.hpp"

namespace weir::test::simulated {

/// A promise that the surroundings break on purpose, to show that the checks notice.
enum class planted_bug : std::uint8_t {
  none,
  commits_are_not_fenced,
  confirmed_commits_are_dropped,
  commits_are_stored_too_high,
  foreign_commits_are_overwritten,
  receiver_acknowledges_unread,
};

/// What may happen to one request.
enum class request_fault : std::uint8_t { none, request_lost, reply_lost, served_late, refused };

/// All that the consumers of one history share.
struct world {
  world(std::uint32_t seed, consumer_options chosen, tally& counts, bool prints);

  [[nodiscard]] bool has_group() const { return !options.group_id.empty(); }
  [[nodiscard]] bool is_subscribed() const { return has_group() && options.partitions.empty(); }
  [[nodiscard]] bool is_at_most_once() const { return options.guarantee == guarantee::at_most_once; }
  [[nodiscard]] bool is_reachable() const { return time.now() >= outage_until; }
  [[nodiscard]] timestamp wall_clock() const;

  [[nodiscard]] bool owns(const model_client& client, std::int32_t partition) const {
    return !is_subscribed() || group.owns(client, partition);
  }

  void append(std::int32_t partition, std::int64_t count);

  /// Lets the fetchers know that a log has changed.
  void wake_fetchers();
  void expel(const model_client& client, duration delay);

  /// See `ledger::note_unclean_end`. The next start is the commit that Kafka has, or one that is on its way.
  void note_unclean_end(std::int32_t partition);

  consumer_options options;
  virtual_time time;
  journal notes;
  model_topic topic;
  model_group group;
  ledger records;

  planted_bug broken_promise = planted_bug::none;
  bool is_modern = true; ///< The clients see the ids of topics and the epochs of leaders.
  bool has_listener = false;
  instant outage_until;
  std::deque<request_fault> commit_faults; ///< For the next commits.
  std::deque<request_fault> lookup_faults;

  /// Partitions whose offsets something other than reading has moved or voided.
  std::set<std::int32_t> disturbed;
  bool has_lost_records = false; ///< Records were lost to a truncation, or with the topic.
  std::multiset<std::pair<std::int32_t, std::int64_t>> commits_under_way;
  std::map<int, action> fetchers;
  int fetchers_made = 0;
  int clients_made = 0;
};

} // namespace weir::test::simulated
