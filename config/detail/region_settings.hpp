// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/config/region_options.hpp>
#include <weir/protocol/detail/timed/task_group.hpp>

namespace weir::detail {

/// The facts about a region's graph that the checks of its options need.
struct region_traits {
  bool has_shared_state = false;
  std::set<std::string> output_topics;
  bool has_keyed_state = false;
  task_layout tasks{};
};

/// A region's options, checked against the consumer's. The name and the timeouts are filled in.
struct region_settings : region_options, region_traits {
  std::chrono::milliseconds drain_within{};
  std::chrono::milliseconds store_within{};
  bool is_transactional = false;
};

/// Gives null unless the consumer is a region with time.
inline const task_layout* tasks_of(const settings& consumer) {
  return consumer.region && !consumer.region->tasks.groups.empty() ? &consumer.region->tasks : nullptr;
}

inline bool passes_quiet_inputs(const region_options& options) {
  return options.when_quiet && options.when_quiet->after;
}

/// Checks a region's options, and adds them and the settings of its output to `consumer`.
expected<void> settle_region(settings& consumer, const region_options& options, region_traits traits,
                             const client_library& library);

} // namespace weir::detail
