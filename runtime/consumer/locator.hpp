// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/poller_context.hpp>

namespace weir::detail {

/// Where a partition goes on.
struct location {
  stored_commit start;
  bool is_new_log = false;            ///< The topic was deleted and created again.
  std::optional<offset> wanted;       ///< Set if an open partition was to go on here, in the same log.
  stored_commit found{no_offset, {}}; ///< What Kafka had, in a region.
};

/// Finds the offsets at which partitions start, or go on after their offset has left the log. It asks again until Kafka
/// can tell. A start is committed before it is reported, so that a crash cannot apply the start position twice.
class locator {
public:
  locator(poller_context& context, std::function<void(const topic_partition&, const location&)> on_found);

  void find_start(const topic_partition& source, std::optional<offset> supplied);
  void find_way_on(const topic_partition& source, offset wanted);
  void cancel(const topic_partition& source);

  /// Returns when the next step is due.
  instant step();

  /// Why a partition has not been located yet, or an empty string.
  [[nodiscard]] std::string problem(const topic_partition& source) const;

private:
  struct query {
    std::uint64_t id = 0;
    std::optional<offset> supplied;
    std::optional<offset> wanted;
    std::string problem;
  };

  using query_map = std::map<topic_partition, query>;

  struct answers {
    std::map<topic_partition, expected<location>> each;
    std::optional<error> fatal;
  };

  class job;

  void finish(const query_map& asked, const answers& result);

  poller_context* context_;
  std::function<void(const topic_partition&, const location&)> on_found_;
  query_map pending_;
  std::uint64_t last_id_ = 0;
  cancel_flag running_;
  instant retry_at_;
  milliseconds backoff_{};
};

} // namespace weir::detail
