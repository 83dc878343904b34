// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/location_search.hpp>

namespace weir::detail {

/// Finds the offsets at which partitions start, or resume after their offset has left the log. It runs one
/// `location_search` at a time on a side thread, and asks again until Kafka can tell.
///
/// It also checks whether the logs of open partitions have changed. A check that fails is not repeated.
class offset_resolver {
public:
  offset_resolver(poller_context& context, std::function<void(const location_map&)> on_found);

  void find_start(const topic_partition& source, std::optional<offset> supplied);
  void find_resume_offset(const topic_partition& source, offset position, offset wanted);

  /// `kind` is `check` or `missing_commit`.
  void check(const topic_partition& source, offset position, query_kind kind);

  /// Identifies the checks that have been asked for by now, for `has_checked`.
  [[nodiscard]] std::uint64_t checks_so_far() const;
  [[nodiscard]] bool has_checked(std::uint64_t checks) const;

  /// Keeps the topics' metadata, so that the checks need not request it.
  void note_topics(const kafka::topic_map& topics) { topics_ = std::make_shared<const kafka::topic_map>(topics); }

  void cancel(const topic_partition& source);
  /// Whether the start of a cancelled partition may still be on its way to Kafka.
  [[nodiscard]] bool is_commit_late() const { return running_ && running_->is_withdrawn() && running_->is_in_use(); }

  /// Returns when the next step is due.
  instant step();

  /// Why a partition has not been located yet, or an empty string.
  [[nodiscard]] std::string problem(const topic_partition& source) const;

private:
  struct pending_query {
    location_query query;
    bool is_under_way = false;
    std::string problem{};
  };

  void finish(const search_result& located, const search_result& checked);
  void note_failures(const search_result& located);

  poller_context* context_;
  std::function<void(const location_map&)> on_found_;
  std::map<topic_partition, pending_query> pending_;
  query_map checks_;
  query_map checks_under_way_;
  std::shared_ptr<const kafka::topic_map> topics_;
  std::uint64_t searches_ = 0;             ///< How many searches have begun.
  std::shared_ptr<commit_permit> running_; ///< The permit of the search under way, if there is one.
  instant retry_at_;
  milliseconds backoff_{};
};

} // namespace weir::detail
