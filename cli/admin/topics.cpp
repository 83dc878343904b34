// SPDX-License-Identifier: Apache-2.0
// `weir topics` and its actions.
#include "../output.hpp"
#include "actions.hpp"

#include <weir/runtime/admin/topic_report.hpp>

#include <spdlog/fmt/fmt.h>

namespace weir::cli {

namespace {

using detail::kafka::partition_layout;
using detail::kafka::topic_layout;

cell partition_count(const topic_layout& layout) {
  return layout.problem ? cell{} : cell::number(std::ssize(layout.partitions));
}

/// As in Kafka's own tool, the first partition stands for all. They differ only during a reassignment.
cell replica_count(const topic_layout& layout) {
  return layout.partitions.empty() ? cell{} : cell::number(std::ssize(layout.partitions.front().replicas));
}

cell broker_ids(const std::vector<std::int32_t>& ids) {
  std::vector<cell> items(ids.size());
  std::ranges::transform(ids, items.begin(), [](std::int32_t id) { return cell::number(id); });
  return cell::list(items);
}

expected<void> list_topics(detail::kafka::admin& admin, const topics_command& command) {
  return admin.all_topics().and_then([&command](const detail::kafka::topic_map& topics) {
    listing listed{{{"topic", "TOPIC"},
                    {"partitions", "PARTS"},
                    {"replicationFactor", "REPLICAS"},
                    {"outOfSync", "OUT OF SYNC"},
                    {"leaderless", "NO LEADER"}}};
    for (const auto& [name, layout] : topics) {
      const auto out_of_sync = std::ranges::count_if(
          layout.partitions, [](const partition_layout& next) { return next.in_sync.size() < next.replicas.size(); });
      listed.rows.push_back(
          {cell::text(name), partition_count(layout), replica_count(layout), cell::number(out_of_sync),
           cell::number(std::ranges::count(layout.partitions, false, &partition_layout::has_leader))});
    }
    return print(listed, command.format);
  });
}

listing list_partitions(const detail::topic_report& report, const std::string& topic, const cell& settings) {
  listing listed{{{"topic", ""},
                  {"partition", "PART"},
                  {"leader", "LEADER"},
                  {"replicas", "REPLICAS"},
                  {"inSync", "IN SYNC"},
                  {"beginning", "FIRST"},
                  {"end", "END"},
                  {"config", ""}}};
  for (topic_partition source{topic, 0}; const auto& partition : report.topics.at(topic).partitions) {
    const auto offset_in = [&source](const offset_map& offsets) {
      return offsets.contains(source) ? cell::number(offsets.at(source)) : cell{};
    };
    listed.rows.push_back({cell::text(topic), cell::number(source.partition),
                           partition.has_leader ? cell::number(partition.leader) : cell{}.shown_as("none"),
                           broker_ids(partition.replicas), broker_ids(partition.in_sync),
                           offset_in(report.bounds.beginnings), offset_in(report.bounds.ends), settings});
    ++source.partition;
  }
  return listed;
}

std::string describe_topic(const detail::topic_report& report, const std::string& topic,
                           const expected<property_map>& changed, listing_format format) {
  std::vector<std::pair<std::string, cell>> fields;
  listing settings{{{"", "SETTING"}, {"", "VALUE"}}};
  for (const auto& [name, value] : changed.value_or(property_map{})) {
    fields.emplace_back(name, cell::text(value));
    settings.rows.push_back({cell::text(name), cell::text(value)});
  }
  const auto partitions = list_partitions(report, topic, changed ? cell::object(fields) : cell{});
  if (format == listing_format::json)
    return to_json_lines(partitions);
  const auto width = output_width();
  const auto& layout = report.topics.at(topic);
  auto text =
      wrap_line(fmt::format("Topic {}: {}, replication factor {}", topic,
                            count_of(std::ssize(layout.partitions), "partition"), replica_count(layout).shown()),
                width);
  text += '\n' + to_table(partitions, width);
  if (changed)
    text += '\n' + (changed->empty() ? "All settings are Kafka's defaults.\n" : to_table(settings, width));
  return text;
}

/// A user who may not see the settings still gets the rest, and then the error.
expected<void> describe_topics(detail::kafka::admin& admin, const topics_command& command) {
  return detail::report_topics(admin, command.topics).and_then([&command](const detail::topic_report& report) {
    std::string text;
    expected<void> outcome;
    for (const auto& [topic, changed] : report.settings) {
      text += text.empty() || command.format == listing_format::json ? "" : "\n";
      text += describe_topic(report, topic, changed, command.format);
      if (!changed)
        detail::add_failure(outcome, changed.error());
    }
    return print(text).and_then([&outcome] { return outcome; });
  });
}

expected<std::vector<cell>> create_topic(detail::kafka::admin& admin, const topics_command& command,
                                         const std::string& name) {
  auto wanted = command.wanted;
  wanted.name = name;
  return admin.create_topic(wanted).and_then([&](bool is_new) -> expected<std::vector<cell>> {
    if (!is_new && !command.may_exist)
      return fail(errc::client_failed,
                  fmt::format("the topic '{}' exists already; --if-not-exists accepts that", name));
    const auto row = [&](const topic_layout& layout) {
      return std::vector{cell::text(name), partition_count(layout), replica_count(layout), cell::flag(is_new)};
    };
    if (is_new)
      return detail::await_topic(admin, name).map(row);
    return admin.topics({name}).map([&](detail::kafka::topic_map topics) { return row(topics[name]); });
  });
}

/// It stops at the first topic that fails, and shows those before it.
expected<void> create_topics(detail::kafka::admin& admin, const topics_command& command) {
  listing listed{
      {{"topic", "TOPIC"}, {"partitions", "PARTS"}, {"replicationFactor", "REPLICAS"}, {"created", "CREATED"}}};
  expected<void> outcome;
  for (const auto& name : command.topics)
    if (outcome)
      outcome = create_topic(admin, command, name).map([&listed](std::vector<cell> row) {
        listed.rows.push_back(std::move(row));
      });
  return (listed.rows.empty() ? expected<void>{} : print(listed, command.format)).and_then([&] { return outcome; });
}

} // namespace

expected<void> run(const topics_command& command) {
  return with_admin(command.options, [&command](detail::kafka::admin& admin) {
    if (command.action == topics_action::list)
      return list_topics(admin, command);
    return command.action == topics_action::describe ? describe_topics(admin, command) : create_topics(admin, command);
  });
}

} // namespace weir::cli
