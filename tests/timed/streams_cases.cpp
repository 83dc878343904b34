// SPDX-License-Identifier: Apache-2.0
#include "timed/streams_cases.hpp"

#include <algorithm>
#include <fstream>
#include <iterator>
#include <sstream>
#include <stdexcept>

namespace weir::test::timed {

namespace {

std::vector<std::string> words_of(const std::string& line) {
  std::istringstream in{line};
  return {std::istream_iterator<std::string>{in}, std::istream_iterator<std::string>{}};
}

std::vector<stage_plan> parse_stages(const std::vector<std::string>& words) {
  const std::map<std::string, stage_kind> kinds{{"tumbling", stage_kind::windows},
                                                {"hopping", stage_kind::windows},
                                                {"session", stage_kind::sessions},
                                                {"table_join", stage_kind::table_join},
                                                {"stream_join", stage_kind::stream_join},
                                                {"m", stage_kind::map},
                                                {"f", stage_kind::filter},
                                                {"x", stage_kind::flat_map}};
  std::vector<stage_plan> stages{{.kind = kinds.at(words.at(1)),
                                  .is_variant = words.at(2) == "updates" || words.at(2) == "left",
                                  .first = std::stoll(words.at(3)),
                                  .second = std::stoll(words.at(4)),
                                  .grace = std::stoll(words.at(5))}};
  if (words.size() > 6)
    for (const auto letter : words[6])
      stages.push_back({.kind = kinds.at({letter})});
  return stages;
}

topic_log parse_log(const std::vector<std::string>& words) {
  std::vector<entry> entries;
  for (std::size_t index = 2; index < words.size(); ++index) {
    const auto& word = words[index];
    const auto value = word.substr(word.rfind(':') + 1);
    entries.push_back({word.substr(0, 1), std::stoll(word.substr(2)), value == "_" ? text{} : text{value}});
  }
  return {.name = words.at(1), .partitions = {entries}};
}

void read_cases(const std::string& path, std::vector<streams_case>& all) {
  std::ifstream in{path};
  if (!in)
    throw std::runtime_error{"cannot read " + path + "; run the tests from the top of the source tree"};
  std::string line;
  for (auto number = 1; std::getline(in, line); ++number) {
    const auto words = words_of(line);
    const auto& start = words.at(0);
    if (start == "case") {
      all.push_back(
          {.place = path + ':' + std::to_string(number), .plan = {.stream = {}, .stages = parse_stages(words)}});
    } else if (start == "in") {
      auto& plan = all.back().plan;
      (plan.stream.name.empty() ? plan.stream : plan.stages.front().other) = parse_log(words);
    } else if (start == "out" || start == "late") {
      all.back().results[(start == "out" ? "out " : "late 0 ") + words.at(1)].assign(words.begin() + 2, words.end());
    } else if (start != "#" && line != "version 1") {
      throw std::runtime_error{path + " has an unknown line at " + std::to_string(number)};
    }
  }
}

/// Streams deletes a session that a record falls into, even if its bounds stay. The next update undoes that.
void remove_needless_deletes(std::vector<std::string>& updates) {
  std::vector<std::string> kept;
  for (auto& next : updates) {
    if (!kept.empty() && next.starts_with(kept.back() + ','))
      kept.pop_back();
    kept.push_back(std::move(next));
  }
  updates = std::move(kept);
}

} // namespace

std::string streams_case::differences_from(outcome found) const {
  const auto& stage = plan.stages.front();
  auto wanted = results;
  if (stage.kind == stage_kind::sessions && stage.is_variant)
    for (auto& [name, items] : wanted)
      remove_needless_deletes(items);
  // Streams gives a window's result the time of its latest record, and Weir that of its end.
  if (stage.kind == stage_kind::windows || stage.kind == stage_kind::sessions)
    for (auto& [name, items] : found)
      if (name.starts_with("out"))
        for (auto& item : items)
          item.erase(item.rfind('@'));
  // Streams may hold an unmatched left record past its time, so matches may pass it.
  if (stage.kind == stage_kind::stream_join && stage.is_variant)
    for (auto* all : {&wanted, &found})
      for (auto& [name, items] : *all)
        std::ranges::stable_partition(items, [](const std::string& item) { return item.at(1) == '_'; });
  // Only Weir reports a table's update that comes after a later record was joined. Both apply it.
  if (stage.kind == stage_kind::table_join)
    std::erase_if(found, [](const auto& next) { return next.first.starts_with("late other"); });
  return differences(wanted, found);
}

std::vector<streams_case> read_streams_cases() {
  std::vector<streams_case> all;
  for (const std::string kind : {"tumbling", "hopping", "session", "table_join", "stream_join"})
    read_cases("tests/timed/streams/" + kind + ".txt", all);
  return all;
}

} // namespace weir::test::timed
