// SPDX-License-Identifier: Apache-2.0

#include "top_view.hpp"

#include "gauges.hpp"

#include <weir/protocol/detail/timed/event_time.hpp>
#include <weir/protocol/text.hpp>

#include <boost/algorithm/string/trim.hpp>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <map>
#include <ranges>

namespace weir::cli {
namespace {

using nlohmann::json;

/// Returns the number at a JSON pointer, or -1 if it is absent or not known.
double number_at(const json& object, const char* path) {
  const auto value = object.value(json::json_pointer{path}, json{});
  return value.is_number() ? value.get<double>() : -1;
}

std::string name_of(const json& partition) {
  return fmt::format("{}[{}]", partition.value("topic", ""), partition.value("partition", 0));
}

/// Cuts a line to the terminal's width. It keeps the last column free, because a full line would wrap.
std::string cut_to_width(const std::string& line, std::size_t width) {
  return fmt::format("{:.{}}", line, width - 1);
}

/// Adds a line for each of a pool's nodes. Not all may fit, so those with trouble go first.
void add_nodes(std::vector<std::string>& lines, std::vector<json> nodes) {
  constexpr std::size_t max_shown = 6;
  std::ranges::stable_sort(nodes, std::greater{}, [](const json& next) {
    return std::pair{next.value("setAside", false), number_at(next, "/errors")};
  });
  for (const auto& next : nodes | std::views::take(max_shown)) {
    const auto error = next.value("lastError", "");
    lines.push_back(fmt::format("  {} {}/{} busy, {} errors in {} calls{}{}{}", next.value("name", ""),
                                number_at(next, "/busyWorkers"), number_at(next, "/workers"),
                                short_number(number_at(next, "/errors")), short_number(number_at(next, "/calls")),
                                next.value("setAside", false) ? ", set aside" : "", error.empty() ? "" : ": ", error));
  }
  if (nodes.size() > max_shown)
    lines.push_back(fmt::format("  and {} more nodes", nodes.size() - max_shown));
}

/// Adds a line for each task of a region with time. Not all may fit, so those whose clocks are furthest behind go
/// first.
void add_tasks(std::vector<std::string>& lines, std::vector<json> tasks) {
  constexpr std::size_t max_shown = 3;
  std::ranges::stable_sort(tasks, {}, [](const json& next) { return next.at("watermark"); }); // Null comes first.
  for (const auto& next : tasks | std::views::take(max_shown)) {
    const auto& watermark = next.at("watermark");
    lines.push_back(fmt::format("  {} {}, {} timers", name_of(next),
                                watermark.is_number() ? "at " + detail::format_event_time(watermark.get<std::int64_t>())
                                                      : "has no watermark",
                                short_number(number_at(next, "/timers"))));
    if (const auto awaited = next.value("detail", ""); !awaited.empty())
      lines.push_back("    " + awaited);
  }
  if (tasks.size() > max_shown)
    lines.push_back(fmt::format("  and {} more tasks", tasks.size() - max_shown));
}

std::vector<std::string> summarise(const json& before, const json& status, double seconds) {
  const auto count = [&](const char* path) { return short_number(number_at(status, path)); };
  const auto rate = [&](const char* path) {
    return seconds > 0 ? (number_at(status, path) - number_at(before, path)) / seconds : -1;
  };
  double lag = 0;
  double bytes = 0;
  for (const auto& next : status.at("partitions")) {
    lag += std::max(number_at(next, "/lag"), 0.0);
    bytes += number_at(next, "/bytes");
  }
  const auto budget = number_at(status, "/gauges/memoryBudget");
  const auto detail = status.value("detail", "");
  std::vector<std::string> lines{
      fmt::format("weir top - group {} - {}{}{}", status.value("groupId", ""), status.value("state", ""),
                  detail.empty() ? "" : ": ", detail),
      fmt::format("Records  {}/s, {} done, lag {}; fetching {}B/s", short_number(rate("/counters/acknowledged")),
                  count("/counters/acknowledged"), short_number(lag), short_number(rate("/counters/fetchedBytes"))),
      fmt::format("Memory   {} {:.1f} of {:.1f} MiB", bar(bytes / budget, 20), bytes / 1048576, budget / 1048576),
      fmt::format("Group    {} commits, {} rebalances, {} restarts", count("/counters/commits"),
                  count("/counters/rebalances"), count("/counters/restarts")),
      fmt::format("Failures {} batches, {} commits, {} malformed, {} dead letters, {} skipped",
                  count("/counters/failedBatches"), count("/counters/failedCommits"), count("/counters/malformed"),
                  count("/counters/deadLetters"), count("/counters/skipped"))};
  if (number_at(status, "/counters/checkpoints") + number_at(status, "/counters/resets") > 0)
    lines.push_back(fmt::format("Region   {} checkpoints, {} failed, {} resets; last pause {:.1f} ms",
                                count("/counters/checkpoints"), count("/counters/failedCheckpoints"),
                                count("/counters/resets"), number_at(status, "/gauges/lastDrainMicros") / 1000));
  if (auto tasks = status.value("tasks", std::vector<json>{}); !tasks.empty()) {
    lines.push_back(fmt::format("Time     {} timers, {} fired; {} late records, {} unordered", count("/gauges/timers"),
                                count("/counters/firedTimers"), count("/counters/lateRecords"),
                                count("/counters/unorderedRecords")));
    add_tasks(lines, std::move(tasks));
  }
  if (number_at(status, "/counters/retries") > 0 || number_at(status, "/gauges/workers") > 0)
    lines.push_back(fmt::format("Retries  {}/s, {} in all, {} waiting; oldest record {} s",
                                short_number(rate("/counters/retries")), count("/counters/retries"),
                                count("/gauges/waitingRecords"),
                                short_number(number_at(status, "/gauges/oldestRecordMicros") / 1e6)));
  if (number_at(status, "/gauges/workers") + number_at(status, "/gauges/nodes") > 0) {
    const auto calls = rate("/counters/handlerCalls");
    lines.push_back(fmt::format(
        "Workers  {} of {} busy, {} nodes joined{}", count("/gauges/busyWorkers"), count("/gauges/workers"),
        count("/gauges/nodes"),
        calls > 0 ? fmt::format("; {:.1f} ms a call", rate("/counters/handlerMicros") / calls / 1000) : ""));
  }
  add_nodes(lines, status.value("nodes", std::vector<json>{}));
  std::string weights;
  for (const auto priorities = status.value("priorities", json::object()); const auto& next : priorities.items())
    weights += fmt::format(" {}={}", next.key(), next.value().dump());
  if (!weights.empty())
    lines.push_back("Weights " + weights);
  return lines;
}

} // namespace

std::vector<std::string> render_top(const top_sample& earlier, const top_sample& now, std::size_t width,
                                    std::size_t height) {
  const auto seconds = std::chrono::duration<double>{now.time - earlier.time}.count();
  auto lines = summarise(earlier.status, now.status, seconds);
  std::map<std::string, double> done_before;
  for (const auto& next : earlier.status.at("partitions"))
    done_before[name_of(next)] = number_at(next, "/done");
  auto shown = now.status.at("partitions").get<std::vector<json>>();
  std::size_t name_width = 9;
  double max_lag = 1;
  for (const auto& next : shown) {
    name_width = std::max(name_width, std::min(name_of(next).size(), width / 4));
    max_lag = std::max(max_lag, number_at(next, "/lag"));
  }
  lines.emplace_back();
  lines.push_back(fmt::format("{:<{}} {:>6} {:>6} {:<12} STATE", "PARTITION", name_width, "RATE/S", "LAG", ""));
  if (lines.size() + 2 * shown.size() > height) // Not all may fit, so problems and large lags go first.
    std::ranges::stable_sort(shown, std::greater{}, [](const json& next) {
      return std::pair{!next.value("detail", "").empty(), number_at(next, "/lag")};
    });
  for (auto left = shown.size(); const auto& next : shown) {
    const auto name = name_of(next);
    const auto before = done_before.contains(name) ? done_before.at(name) : -1;
    std::vector<std::string> rows{fmt::format(
        "{:<{}} {:>6} {:>6} {} {}", name.size() > name_width ? "~" + name.substr(name.size() - name_width + 1) : name,
        name_width, short_number(seconds > 0 && before >= 0 ? (number_at(next, "/done") - before) / seconds : -1),
        short_number(number_at(next, "/lag")), bar(number_at(next, "/lag") / max_lag, 12), next.value("state", ""))};
    if (const auto detail = next.value("detail", ""); !detail.empty()) {
      if (const auto joined = rows.front() + ": " + detail; cut_to_width(joined, width) == joined)
        rows.front() = joined;
      else
        rows.push_back("  " + detail);
    }
    if (lines.size() + rows.size() + (left > 1 ? 1 : 0) > height) {
      lines.push_back(fmt::format("and {} more", left));
      break;
    }
    lines.insert(lines.end(), rows.begin(), rows.end());
    --left;
  }
  lines.resize(std::min(lines.size(), height));
  for (auto& line : lines)
    line = boost::trim_right_copy(cut_to_width(printable(line), width));
  return lines;
}

} // namespace weir::cli
