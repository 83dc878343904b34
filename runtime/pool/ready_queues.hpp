// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/dispatch/priority_scheduler.hpp>
#include <weir/runtime/pool/key_queue.hpp>

namespace weir::detail {

/// The key queues that wait for a worker, and which of them is next by priority and rate limit.
///
/// Each priority topic of each consumer is a level, and so is each consumer without priorities.
class ready_queues {
public:
  /// Gives the level of a partition, and takes over its weight and its rate limit.
  std::size_t follow(const topic_partition& source, const pool_orders& orders);

  void add(key_queue& target);

  /// Takes the most urgent queue whose first record has not failed yet, or `suits`.
  key_queue* take(const std::function<bool(const attempt_history&)>& suits, instant now);

  /// Takes a queue for a probe. It goes round the levels, and chooses at random among the records that have not failed
  /// yet, so that a run of bad records does not hide the sound ones.
  key_queue* take_for_probe(std::minstd_rand& random, instant now);

  std::vector<key_queue*> take_all();

  /// Counts records that have gone to a worker. Only `limited` of them count against the rate limit.
  void charge(std::size_t level, std::size_t records, std::size_t limited, instant now);

  /// The most records for a request of this level.
  [[nodiscard]] std::size_t slice(std::size_t level) const;

  /// When the rate limit next lets a waiting queue go.
  [[nodiscard]] instant next_due(instant now) const;

  [[nodiscard]] bool empty() const {
    return std::ranges::all_of(levels_, [](const level_state& next) { return next.ready.empty(); });
  }
  [[nodiscard]] bool has_priorities() const;

  /// Whether the queues without priority would make `requests` of `request_size`.
  [[nodiscard]] bool has_enough(std::size_t requests, std::size_t request_size) const;
  /// The priority topics for which that is so.
  [[nodiscard]] std::set<std::string> full_topics(std::size_t requests, std::size_t request_size) const;

private:
  struct level_state {
    std::string consumer;
    std::string topic; ///< Empty without priorities.
    std::int64_t weight = 1;
    std::shared_ptr<rate_limit> limit{};
    instant limited_until{};
    queue_list ready{};
    std::size_t unordered = 0; ///< The records of the queues that have no order.

    [[nodiscard]] std::size_t requests(std::size_t request_size) const {
      return ready.size() + unordered / request_size;
    }
    key_queue* take(queue_list::iterator chosen);
  };

  std::vector<level_state> levels_;
  std::optional<priority_scheduler> ranking_;
  std::size_t probes_ = 0;
};

} // namespace weir::detail
