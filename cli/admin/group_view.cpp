// SPDX-License-Identifier: Apache-2.0
#include "group_view.hpp"

#include "actions.hpp"
#include "group_notes.hpp"

#include <spdlog/fmt/fmt.h>

namespace weir::cli {

namespace {

using detail::group_report;
using detail::lag_trend;
using detail::partition_report;
using detail::kafka::group_member;

/// A table names an owner in full if there is room, and else by its number among the members.
enum class owner_style : std::uint8_t { name, number };

const std::vector<group_member>& members_of(const group_report& report) {
  static const auto& none = *new std::vector<group_member>;
  const auto& members = report.group.described.members;
  return members ? *members : none;
}

std::int64_t positive_lag(const partition_report& partition) {
  return std::max<std::int64_t>(partition.lag().value_or(0), 0);
}

/// A record's timestamp comes from another clock, which may be ahead.
cell age_of(const group_report& report, const partition_report& partition) {
  const auto& time = partition.oldest.time;
  return time ? cell::duration(std::max(report.time - *time, std::chrono::milliseconds{})) : cell{};
}

cell catch_up_cell(std::optional<std::chrono::milliseconds> time) {
  if (!time)
    return {};
  if (*time == lag_trend::never)
    return cell{}.shown_as("never");
  return time->count() == 0 ? cell::duration(time).shown_as("done") : cell::duration(time);
}

cell catch_up_of(const detail::lag_rates& rates, std::optional<std::int64_t> lag) {
  const auto time = lag ? rates.time_to_catch_up(*lag) : std::nullopt;
  return catch_up_cell(!time && lag && rates.committed ? lag_trend::never : time);
}

cell text_or_null(const std::string& text) {
  return text.empty() ? cell{} : cell::text(text);
}

cell owner_of(const group_report& report, const partition_report& partition, owner_style style) {
  if (!partition.owner)
    return {};
  const auto& owner = *partition.owner;
  if (style == owner_style::name)
    return cell::text(owner.id).shown_as((owner.instance_id.empty() ? owner.client_id : owner.instance_id) + '@' +
                                         owner.host);
  const auto& members = members_of(report);
  return cell::text(fmt::format("#{}", std::ranges::find(members, owner.id, &group_member::id) - members.begin() + 1));
}

listing list_partitions(const group_report& report, const partition_list& sources, const lag_trend* trend,
                        owner_style style) {
  listing listed{{{"group", ""},
                  {"topic", "TOPIC"},
                  {"partition", "PART"},
                  {"commit", trend ? "" : "COMMIT"},
                  {"end", trend ? "" : "END"},
                  {"lag", "LAG"},
                  {"ageMillis", "AGE"}}};
  if (trend)
    listed.columns.insert(listed.columns.end(),
                          {{"inPerSecond", "IN/S"}, {"outPerSecond", "OUT/S"}, {"catchUpMillis", "CATCH-UP"}});
  listed.columns.push_back({"owner", "OWNER"});
  for (const auto* field : {"clientId", "instanceId", "host", "beginning", "oldestOffset", "oldestTimestamp",
                            "doneAhead", "note", "state", "time"})
    listed.columns.push_back({field, ""});
  for (const auto& source : sources) {
    const auto& partition = report.partitions.at(source);
    std::vector row{cell::text(report.group.name),  cell::text(source.topic),    cell::number(source.partition),
                    cell::number(partition.commit), cell::number(partition.end), cell::number(partition.lag()),
                    age_of(report, partition)};
    if (trend) {
      const auto rates = trend->of(source);
      row.insert(row.end(),
                 {cell::decimal(rates.written), cell::decimal(rates.committed), catch_up_of(rates, partition.lag())});
    }
    const auto owner = partition.owner.value_or(group_member{});
    row.insert(row.end(),
               {owner_of(report, partition, style), text_or_null(owner.client_id), text_or_null(owner.instance_id),
                text_or_null(owner.host), cell::number(partition.beginning), cell::number(partition.oldest.at),
                cell::time(partition.oldest.time), cell::number(partition.done_ahead), text_or_null(note_on(partition)),
                cell::text(report.group.described.state), cell::time(report.time)});
    listed.rows.push_back(std::move(row));
  }
  return listed;
}

std::size_t count_lines(std::string_view text) {
  return static_cast<std::size_t>(std::ranges::count(text, '\n'));
}

std::string partitions_table(const group_report& report, const partition_list& sources, const lag_trend* trend,
                             std::size_t width) {
  if (sources.empty())
    return {};
  auto named = to_table(list_partitions(report, sources, trend, owner_style::name), width);
  if (count_lines(named) > sources.size() + 1)
    named = to_table(list_partitions(report, sources, trend, owner_style::number), width);
  return '\n' + named;
}

std::string members_table(const group_report& report, std::size_t width) {
  const auto& members = members_of(report);
  const bool has_static = std::ranges::any_of(members, [](const auto& next) { return !next.instance_id.empty(); });
  listing listed{
      {{"", "MEMBER"}, {"", "PARTS"}, {"", "LAG"}, {"", "HOST"}, {"", has_static ? "INSTANCE" : ""}, {"", "CLIENT"}}};
  for (const auto& next : members) {
    std::int64_t owned = 0;
    std::int64_t lag = 0;
    for (const auto& source : next.partitions)
      if (const auto partition = report.partitions.find(source); partition != report.partitions.end()) {
        ++owned;
        lag += positive_lag(partition->second);
      }
    listed.rows.push_back({cell::text(fmt::format("#{}", listed.rows.size() + 1)), cell::number(owned),
                           cell::number(lag), cell::text(next.host), cell::text(next.instance_id),
                           cell::text(next.client_id)});
  }
  return members.empty() ? "" : '\n' + to_table(listed, width);
}

std::string summarise_group(const group_report& report, const lag_trend* trend, std::size_t width) {
  const auto& described = report.group.described;
  std::int64_t lag = 0;
  bool is_whole = true;
  for (const auto& [source, partition] : report.partitions) {
    lag += positive_lag(partition);
    is_whole = is_whole && !partition.problem && (partition.lag() || partition.beginning == partition.end);
  }
  auto text =
      wrap_line(fmt::format("Group {}: {}{}, lag {}{} in {}", report.group.name, described.state,
                            described.members ? ", " + count_of(std::ssize(*described.members), "member") : "",
                            is_whole ? "" : "at least ", lag, count_of(std::ssize(report.partitions), "partition")),
                width);
  if (trend) {
    const auto rates = trend->total();
    const auto time = trend->time_to_catch_up(report);
    text += wrap_line(fmt::format("{}  in {}/s, out {}/s, catch-up {}", cell::time(report.time).shown(),
                                  cell::decimal(rates.written).shown(), cell::decimal(rates.committed).shown(),
                                  catch_up_cell(time).shown()),
                      width);
  }
  return text;
}

partition_list sources_of(const group_report& report) {
  partition_list sources;
  for (const auto& entry : report.partitions)
    sources.push_back(entry.first);
  return sources;
}

} // namespace

std::string group_as_json(const group_report& report, const lag_trend* trend) {
  return to_json_lines(list_partitions(report, sources_of(report), trend, owner_style::name));
}

std::string group_as_text(const group_report& report, const lag_trend* trend, std::size_t width, std::size_t height) {
  const auto summary = summarise_group(report, trend, width);
  const auto members = members_table(report, width);
  std::string notes;
  for (const auto& note : notes_on(report))
    notes += (notes.empty() ? "\n" : "") + wrap_line(note, width);
  auto sources = sources_of(report);
  if (sources.size() < height)
    if (auto whole = summary + partitions_table(report, sources, trend, width) + members + notes;
        count_lines(whole) <= height)
      return whole;
  std::ranges::stable_sort(sources, std::greater{}, [&report](const topic_partition& source) {
    return positive_lag(report.partitions.at(source));
  });
  // The members and the notes may take up to half of the screen.
  auto below = count_lines(members + notes) <= height / 2 ? members + notes : notes;
  below = count_lines(below) <= height / 2 ? below : "";
  for (sources.resize(std::min(sources.size(), height));; sources.pop_back()) {
    auto text = summary + partitions_table(report, sources, trend, width);
    if (const auto others = report.partitions.size() - sources.size(); others > 0)
      text += fmt::format("and {} more, with no greater lag\n", others);
    if (text += below; count_lines(text) <= height || sources.size() <= 1)
      return text;
  }
}

} // namespace weir::cli
