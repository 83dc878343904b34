// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>

#include <array>

namespace weir::detail {

/// Whether a command's target, which may stand for a topic or for everything, includes `source`.
inline bool covers(const topic_partition& target, const topic_partition& source) {
  return target == source ||
         (target.partition == all_partitions && (target.topic.empty() || target.topic == source.topic));
}

/// The targets that include `source`, the narrowest first.
inline std::array<topic_partition, 3> covering_targets(const topic_partition& source) {
  return {source, {source.topic, all_partitions}, everything()};
}

/// The partitions that commands have paused, whoever owns them, and whether or not they exist yet.
class pause_rules {
public:
  void set(const topic_partition& target, bool is_paused) {
    if (target.partition == all_partitions)
      forget([&target](const topic_partition& narrower) { return covers(target, narrower); });
    rules_[target] = is_paused;
  }

  void forget(const auto& is_void) {
    std::erase_if(rules_, [&is_void](const auto& rule) { return is_void(rule.first); });
  }

  [[nodiscard]] bool is_paused(const topic_partition& source) const {
    for (const auto& target : covering_targets(source))
      if (const auto rule = rules_.find(target); rule != rules_.end())
        return rule->second;
    return false;
  }

private:
  std::map<topic_partition, bool> rules_;
};

} // namespace weir::detail
