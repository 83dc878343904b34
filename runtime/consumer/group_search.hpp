// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/consumer/location_search.hpp>

namespace weir::detail {

/// The search of `group_policy`. It commits each start before reporting it, so that a crash cannot apply the start
/// position twice.
class group_search final : public location_search {
public:
  group_search(const poller_context& context, std::shared_ptr<commit_permit> permit)
      : location_search{context}, permit_{std::move(permit)} {}

private:
  [[nodiscard]] expected<location> find_start(const topic_partition& source, const location_query& query,
                                              const partition_past& past, location found,
                                              bool has_commit) const override;
  [[nodiscard]] expected<offset> reset_offset(const topic_partition& source, offset wanted,
                                              const location& found) const override;
  void commit_starts(search_result& result) const override;

  [[nodiscard]] expected<location> choose_start(const topic_partition& source, const location_query& query,
                                                const partition_past& past, location found) const;
  [[nodiscard]] expected<location> add_done_set(const topic_partition& source, const partition_past& past,
                                                location found) const;
  [[nodiscard]] expected<std::string> find_doubt(const topic_partition& source, const done_set& done,
                                                 const location& found) const;
  [[nodiscard]] bool is_fatal_refusal(const std::map<std::string, error>& refusals, const error& reason) const;

  std::shared_ptr<commit_permit> permit_;
};

} // namespace weir::detail
