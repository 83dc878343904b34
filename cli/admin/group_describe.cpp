// SPDX-License-Identifier: Apache-2.0
// `weir groups describe`, once or with `--watch`.
#include "../full_screen.hpp"
#include "../output.hpp"
#include "../stop_watch.hpp"
#include "actions.hpp"
#include "group_view.hpp"

#include <spdlog/spdlog.h>

#include <sstream>

namespace weir::cli {

namespace {

expected<detail::group_report> read_report(detail::kafka::admin& admin, const groups_command& command,
                                           const detail::group_report* earlier) {
  return detail::report_group(admin, command.groups.front(), command.scope.topics)
      .map([&](detail::group_report report) {
        if (command.finds_ages)
          detail::add_oldest_records(admin.options(), report, earlier);
        return report;
      });
}

expected<void> print_report(const detail::group_report& report, const detail::lag_trend* trend, listing_format format) {
  return print(format == listing_format::json ? group_as_json(report, trend)
                                              : group_as_text(report, trend, output_width()));
}

/// Warns of the ages that are missing, and fails if a topic that the group reads is denied.
expected<void> judge_report(const detail::group_report& report, listing_format format) {
  expected<void> ages;
  expected<void> outcome;
  for (const auto& [source, partition] : report.partitions) {
    if (const auto& problem = partition.oldest.problem)
      detail::add_failure(ages, *problem);
    if (partition.problem && partition.problem->code == errc::denied)
      detail::add_failure(outcome, *partition.problem);
  }
  if (!ages && format == listing_format::json) // A table has this among its notes.
    warn("some ages are not known: " + ages.error().message);
  if (report.partitions.empty() && format == listing_format::json)
    warn("the group has no commit and no assignment in a topic that this user may describe");
  return outcome;
}

/// Refreshes the view of a group. A failure after the first view is shown, and the watch goes on, since a cluster in
/// trouble is when it is needed.
class group_watch {
public:
  group_watch(detail::kafka::admin& admin, const groups_command& command, detail::group_report first)
      : admin_{&admin}, command_{&command}, report_{std::move(first)} {
    trend_.add(report_);
  }

  /// Appends each view to standard output.
  expected<void> follow() {
    for (auto left = command_->views;; refresh()) {
      if (failure_)
        warn(failure_->message);
      else if (auto printed = print_report(report_, &trend_, command_->format); !printed)
        return printed;
      if (--left == 0)
        return failure_ ? fail(*failure_) : expected<void>{};
      if (command_->format == listing_format::table && !failure_)
        std::ignore = print("\n");
      std::this_thread::sleep_until(last_try_ + command_->interval);
    }
  }

  /// Shows each view in place of the last, until a key or a signal ends that.
  expected<void> follow_on_screen(const std::atomic<bool>& stopping) {
    const full_screen screen;
    for (;; refresh()) {
      if (auto shown = full_screen::show(frame()); !shown)
        return shown;
      do {
        if (screen.wants_to_quit() || stopping)
          return {};
      } while (std::chrono::steady_clock::now() < last_try_ + command_->interval);
    }
  }

private:
  void refresh() {
    last_try_ = std::chrono::steady_clock::now();
    auto next = read_report(*admin_, *command_, &report_);
    failure_ = next ? std::nullopt : std::optional{next.error()};
    if (next)
      trend_.add(report_ = std::move(*next));
  }

  /// It keeps the last column free, because erasing the rest of the screen would take that column's last character.
  [[nodiscard]] std::vector<std::string> frame() const {
    const auto [width, height] = full_screen::size();
    const auto alarm = failure_ ? wrap_line("NOT CURRENT: " + failure_->message, width - 1) : "";
    const auto room = height - std::min(height, static_cast<std::size_t>(std::ranges::count(alarm, '\n')));
    std::istringstream text{alarm + group_as_text(report_, &trend_, width - 1, room)};
    std::vector<std::string> lines;
    for (std::string line; lines.size() < height && std::getline(text, line);)
      lines.push_back(fmt::format("{:.{}}", line, width - 1));
    return lines;
  }

  detail::kafka::admin* admin_;
  const groups_command* command_;
  detail::group_report report_;
  detail::lag_trend trend_;
  std::optional<error> failure_;
  detail::instant last_try_ = std::chrono::steady_clock::now();
};

expected<void> watch_group(detail::kafka::admin& admin, const groups_command& command) {
  std::atomic<bool> stopping = false;
  stop_watch signals; // Until it has an action, a signal or a closed pipe ends the process, with status 0.
  return read_report(admin, command, nullptr).and_then([&](detail::group_report first) {
    return judge_report(first, command.format).and_then([&] {
      group_watch watch{admin, command, std::move(first)};
      if (command.format == listing_format::json || output_width() == any_width || command.views != INT64_MAX)
        return watch.follow();
      spdlog::set_level(spdlog::level::off); // Log lines would land in the middle of the view.
      signals.on_stop([&stopping] { stopping = true; });
      return watch.follow_on_screen(stopping);
    });
  });
}

} // namespace

expected<void> describe_group(detail::kafka::admin& admin, const groups_command& command) {
  if (command.watches)
    return watch_group(admin, command);
  return read_report(admin, command, nullptr).and_then([&command](const detail::group_report& report) {
    return print_report(report, nullptr, command.format).and_then([&] { return judge_report(report, command.format); });
  });
}

} // namespace weir::cli
