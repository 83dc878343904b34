// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/consumer/start_report.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::detail {

namespace {

std::string join_starts(std::vector<std::string> starts) {
  constexpr std::size_t max_named = 12;
  if (const auto count = starts.size(); count > max_named) {
    starts.resize(max_named);
    starts.push_back(fmt::format("{} more partitions", count - max_named));
  }
  return fmt::format("{}", fmt::join(starts, ", "));
}

std::string explain_starts(start_reason reason, const settings& options, const std::string& starts) {
  if (reason == start_reason::no_commit)
    return fmt::format("the group '{}' has no commit, because it is new or its offsets have expired; starting {}",
                       options.group_id, starts);
  if (reason == start_reason::foreign_commit)
    return fmt::format("the group '{}' has a commit that Weir did not make, which overrules the start position; "
                       "starting {}. To apply the start position, set replay (--replay) to a new name",
                       options.group_id, starts);
  return fmt::format("{} overrules the commit of the group '{}'; starting {}",
                     options.replay.empty() ? "the changed start position" : "the replay '" + options.replay + "'",
                     options.group_id, starts);
}

} // namespace

void report_starts(const logger& log, const settings& options, const location_map& found) {
  if (!options.has_group)
    return;
  std::map<start_reason, std::vector<std::string>> starts;
  bool passes_records = false;
  for (const auto& [source, next] : found) {
    const auto& [start, reason, overruled] = next.choice;
    if (next.kind != query_kind::start || reason <= start_reason::given)
      continue;
    passes_records = passes_records || (reason == start_reason::no_commit && start.position > next.beginning);
    starts[reason].push_back(fmt::format("{} at offset {}{}", to_string(source), start.position.value,
                                         overruled == no_offset ? "" : fmt::format(" and not at {}", overruled.value)));
  }
  for (const auto& [reason, named] : starts)
    log.write(reason == start_reason::no_commit && !passes_records ? severity::info : severity::warning,
              explain_starts(reason, options, join_starts(named)));
}

} // namespace weir::detail
