// SPDX-License-Identifier: Apache-2.0
#include <weir/config/settings.hpp>

#include <weir/config/combinations.hpp>
#include <weir/config/option_table.hpp>
#include <weir/config/properties.hpp>
#include <weir/config/values.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <random>

namespace weir::detail {

namespace {

expected<void> check_ranges(const consumer_options& options) {
  for (const auto& entry : option_table())
    if (entry.binding.check)
      if (const auto valid = entry.binding.check(options); !valid)
        return fail(errc::invalid_option, fmt::format("{}: {}", entry.name, valid.error().message));
  return {};
}

std::vector<std::string> split_topics(const std::vector<std::string>& entries) {
  std::vector<std::string> topics;
  for (const auto& entry : entries)
    std::ranges::move(split_list(entry), std::back_inserter(topics));
  std::ranges::sort(topics);
  topics.erase(std::ranges::unique(topics).begin(), topics.end());
  return topics;
}

expected<void> choose_protocol(settings& result, library_version version) {
  constexpr library_version cooperative_from{2, 10, 1};
  constexpr library_version consumer_from{2, 12, 0};
  const auto refuse = [version](std::string_view protocol, library_version needed, std::string_view why) {
    return fail(errc::unsupported, fmt::format("group_protocol {} needs librdkafka {} or later, but this is {}, {}; "
                                               "upgrade it, or use the eager protocol",
                                               protocol, to_string(needed), to_string(version), why));
  };
  if (result.group_protocol == group_protocol::cooperative && version < cooperative_from)
    return refuse("cooperative", cooperative_from,
                  "which can lose its assignment when it commits during a rebalance, and hang or crash on close");
  if (result.group_protocol == group_protocol::consumer && version < consumer_from)
    return refuse("consumer", consumer_from, "which has no finished support for KIP-848");
  if (result.group_protocol == group_protocol::automatic)
    result.group_protocol = version < cooperative_from ? group_protocol::eager : group_protocol::cooperative;
  return {};
}

void fill_in_ids(settings& result) {
  std::random_device random;
  const auto generated = fmt::format("weir-{:08x}{:08x}", random(), random());
  result.joins_group = !result.group_id.empty() && result.partitions.empty();
  if (result.client_id.empty())
    result.client_id = generated;
  if (result.group_id.empty()) {
    result.group_id = generated;
    result.warnings.emplace_back("there is no group id, so the position will not survive a restart");
  }
}

expected<void> compile_pattern(settings& result) {
  if (result.pattern.empty())
    return {};
  return topic_pattern::compile(result.pattern).map([&](const topic_pattern& compiled) { result.matcher = compiled; });
}

} // namespace

expected<settings> make_settings(const consumer_options& options, library_version version) {
  settings result;
  static_cast<consumer_options&>(result) = options;
  result.topics = split_topics(options.topics);
  return absorb_properties(result)
      .and_then([&] { return check_ranges(result); })
      .and_then([&] { return check_combinations(result); })
      .and_then([&] { return compile_pattern(result); })
      .and_then([&] { return choose_protocol(result, version); })
      .map([&] {
        fill_in_ids(result);
        return result;
      });
}

} // namespace weir::detail
