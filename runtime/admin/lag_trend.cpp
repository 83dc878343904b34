// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/admin/lag_trend.hpp>

namespace weir::detail {

std::optional<milliseconds> lag_rates::time_to_catch_up(std::int64_t lag) const {
  if (lag <= 0)
    return milliseconds{};
  if (!written || !committed || *committed <= *written)
    return std::nullopt;
  const std::chrono::duration<double> time{static_cast<double>(lag) / (*committed - *written)};
  return time < forever ? std::optional{std::chrono::ceil<milliseconds>(time)} : std::nullopt;
}

void lag_trend::add(const group_report& report) {
  constexpr std::chrono::seconds window{30};
  auto earlier = std::exchange(samples_, {});
  for (const auto& [source, partition] : report.partitions) {
    if (partition.end == no_offset)
      continue;
    auto& kept = samples_[source] = std::move(earlier[source]);
    if (!kept.empty() && (partition.commit < kept.back().commit || partition.end < kept.back().end ||
                          (kept.back().commit == no_offset && partition.commit != no_offset)))
      kept.clear();
    kept.push_back({report.taken, partition.commit, partition.end});
    while (kept.size() > 2 && kept[1].taken + window <= report.taken)
      kept.pop_front();
  }
}

lag_rates lag_trend::of(const topic_partition& source) const {
  const auto found = samples_.find(source);
  if (found == samples_.end() || found->second.front().taken == found->second.back().taken)
    return {};
  const auto& first = found->second.front();
  const auto& last = found->second.back();
  const auto rate = [seconds = std::chrono::duration<double>{last.taken - first.taken}.count()](std::int64_t count) {
    return static_cast<double>(count) / seconds;
  };
  return {rate(last.end - first.end),
          last.commit == no_offset ? std::nullopt : std::optional{rate(last.commit - first.commit)}};
}

lag_rates lag_trend::total() const {
  lag_rates sum;
  for (const auto& entry : samples_)
    if (const auto rates = of(entry.first); rates.written && rates.committed)
      sum = {sum.written.value_or(0) + *rates.written, sum.committed.value_or(0) + *rates.committed};
  return sum;
}

std::optional<milliseconds> lag_trend::time_to_catch_up(const group_report& report) const {
  constexpr double step_seconds = 5;
  std::optional<milliseconds> longest;
  bool is_known = true;
  for (const auto& [source, partition] : report.partitions) {
    is_known = is_known && !partition.problem;
    const auto lag = partition.lag();
    if (!lag)
      continue;
    const auto rates = of(source);
    auto time = rates.time_to_catch_up(*lag);
    if (partition.oldest.kind == oldest_record::outcome::no_records ||
        (!time && static_cast<double>(*lag) <= rates.committed.value_or(0) * step_seconds))
      time = milliseconds{};
    if (!time && rates.committed)
      return never;
    is_known = is_known && time;
    longest = std::max(longest, time);
  }
  return is_known ? longest : std::nullopt;
}

} // namespace weir::detail
