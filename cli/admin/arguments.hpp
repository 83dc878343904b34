// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "../listing.hpp"

#include <weir/config/consumer_options.hpp>
#include <weir/runtime/admin/group_reset.hpp>

namespace weir::cli {

enum class groups_action : std::uint8_t { list, describe, reset, remove };

/// The arguments of `weir groups` and its actions.
struct groups_command {
  groups_action action = groups_action::list;
  consumer_options options;
  listing_format format = listing_format::table;
  std::vector<std::string> groups; ///< Only `delete` takes more than one.
  detail::reset_scope scope;
  bool finds_ages = true;
  bool watches = false;
  std::chrono::milliseconds interval = std::chrono::seconds{2};
  std::int64_t views = INT64_MAX; ///< After this many, a watch ends.
  detail::reset_target target;
  bool executes = false;
  bool is_forced = false;
};

enum class topics_action : std::uint8_t { list, describe, create };

/// The arguments of `weir topics` and its actions.
struct topics_command {
  topics_action action = topics_action::list;
  consumer_options options;
  listing_format format = listing_format::table;
  std::set<std::string> topics;
  detail::kafka::new_topic wanted; ///< Without its name.
  bool may_exist = false;
};

expected<void> run(const groups_command& command);
expected<void> run(const topics_command& command);

} // namespace weir::cli
