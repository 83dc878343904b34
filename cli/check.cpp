// SPDX-License-Identifier: Apache-2.0
#include "commands.hpp"
#include "ignored_plugins.hpp"
#include "output.hpp"
#include "registry_check.hpp"

#include <weir/actors/checkup.hpp>
#include <weir/protocol/text.hpp>

#include <spdlog/spdlog.h>

#include <algorithm>

namespace weir::cli {

namespace {

std::string format_settings(const configuration& described) {
  std::string text;
  for (const auto& [name, value, origin] : described.settings)
    text += printable(fmt::format("{:<56} # {}", fmt::format("{}={}", name, value), origin)) + '\n';
  for (const auto& warning : described.warnings)
    text += "warning: " + printable(warning) + '\n';
  return text;
}

expected<void> report_findings(const std::vector<finding>& found) {
  static constexpr std::array labels{"ok", "warning", "problem"};
  std::string text = "\n";
  for (const auto& [kind, line] : found)
    text += fmt::format("{}: {}\n", labels.at(static_cast<std::size_t>(kind)), printable(line));
  return print(text).and_then([&]() -> expected<void> {
    const auto first = std::ranges::find(found, finding_kind::problem, &finding::kind);
    if (first == found.end())
      return {};
    return fail(errc::client_failed,
                fmt::format("{} problem(s), the first: {}",
                            std::ranges::count(found, finding_kind::problem, &finding::kind), first->text));
  });
}

/// Turns logging off unless the level is debug, because the findings already say what librdkafka would log.
consumer_options quietly(consumer_options options) {
  options.logger = spdlog::default_logger()->clone("check");
  if (!options.logger->should_log(spdlog::level::debug))
    options.logger->set_level(spdlog::level::off);
  return options;
}

} // namespace

expected<void> run(const check_command& command) {
  return checkup::make(quietly(command.options)).and_then([&](const checkup& checks) {
    const auto described = checks.configuration();
    const auto report_with_registry = [&](std::vector<finding> found) {
      std::ranges::move(examine_registry(described, command.options), std::back_inserter(found));
      return report_findings(found);
    };
    return print(format_settings(described))
        .and_then([&] { return check_registry_properties(described); })
        .and_then([&] { return command.offline ? expected<void>{} : checks.examine().and_then(report_with_registry); });
  });
}

expected<void> run(const brokers_command& command) {
  return checkup::make(quietly(ignoring_plugins(command.options)))
      .and_then(&checkup::brokers)
      .and_then([](const broker_list& live) { return print(printable(live.brokers) + '\n'); });
}

} // namespace weir::cli
