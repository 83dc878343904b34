// SPDX-License-Identifier: Apache-2.0
#include "timed/scenario.hpp"

#include <librdkafka/rdkafka.h>

#include <array>
#include <set>
#include <sstream>

namespace weir::test::timed {

namespace {

void describe_log(std::ostream& out, const topic_log& log) {
  for (const auto& partition : log.partitions) {
    out << "  in " << log.name << " (max_delay " << log.max_delay << ')';
    for (const auto& next : partition)
      out << ' ' << shown(next.key) << ':' << next.time << ':' << shown(next.value);
    out << '\n';
  }
}

std::string sequence_of(const outcome& all, const std::string& name) {
  std::string line;
  if (const auto found = all.find(name); found != all.end())
    for (const auto& item : found->second)
      line += ' ' + item;
  return line;
}

} // namespace

void note(outcome& all, const std::string& start, std::size_t task, const entry& item) {
  all[start + ' ' + item.key.value_or('_' + std::to_string(task))].push_back(shown(item.value) + '@' +
                                                                             std::to_string(item.time));
}

std::string describe(const scenario& plan) {
  static constexpr std::array kinds{"map",        "filter",      "flat_map", "windows", "sessions",
                                    "table_join", "stream_join", "merge",    "timers",  "rekey"};
  std::ostringstream out;
  describe_log(out, plan.stream);
  for (const auto& next : plan.stages) {
    out << kinds.at(static_cast<std::size_t>(next.kind)) << (next.is_variant ? " (updates or left) " : " ")
        << next.first << ' ' << next.second << " grace " << next.grace << " offset " << next.offset << '\n';
    describe_log(out, next.other);
  }
  return out.str();
}

std::string differences(const outcome& wanted, const outcome& found) {
  std::set<std::string> names;
  for (const auto* all : {&wanted, &found})
    for (const auto& next : *all)
      names.insert(next.first);
  std::ostringstream out;
  for (const auto& name : names)
    if (sequence_of(wanted, name) != sequence_of(found, name))
      out << name << "\n  wanted" << sequence_of(wanted, name) << "\n  found " << sequence_of(found, name) << '\n';
  return out.str();
}

std::size_t partition_of(const std::string& key, std::size_t partitions) {
  return static_cast<std::size_t>(rd_kafka_msg_partitioner_murmur2(
      nullptr, key.data(), key.size(), static_cast<std::int32_t>(partitions), nullptr, nullptr));
}

} // namespace weir::test::timed
