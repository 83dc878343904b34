// SPDX-License-Identifier: Apache-2.0
#include "describing.hpp"

#include "measure.hpp"
#include "workload.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/fmt/fmt.h>

#include <array>
#include <filesystem>
#include <sstream>

namespace weir::bench {

namespace {

constexpr std::int32_t described_partitions = 1000;
constexpr std::int64_t records_in_each = 1000;
constexpr std::int64_t described_commit = 400;

/// A program that describes the group, and what tells that a line of its output has a partition's right figures.
struct describer {
  std::string name;
  std::vector<std::string> words;
  std::function<bool(const std::string&)> is_right;
  std::vector<double> seconds{};
};

/// Gives the time from the program's start to its end.
double time_describing(const describer& program) {
  const auto start = std::chrono::steady_clock::now();
  child_process running{program.words};
  std::stringstream output;
  std::array<char, 65536> buffer{};
  for (auto piece = running.hear_some(buffer); !piece.empty(); piece = running.hear_some(buffer))
    output << piece;
  running.finish();
  const auto seconds = seconds_since(start);
  std::int32_t right = 0;
  for (std::string line; std::getline(output, line);)
    right += program.is_right(line) ? 1 : 0;
  if (right != described_partitions)
    throw std::runtime_error{fmt::format("{} has the right figures for {} partitions", program.name, right)};
  return seconds;
}

bool is_right_json(const std::string& line, bool has_age) {
  const auto row = nlohmann::json::parse(line);
  return row.at("lag") == records_in_each - described_commit && row.at("ageMillis").is_number() == has_age;
}

/// The lag is the sixth word of a row.
bool is_right_java_row(const std::string& line) {
  std::istringstream words{line};
  std::string word;
  for (int index = 0; index < 6; ++index)
    words >> word;
  return word == std::to_string(records_in_each - described_commit);
}

} // namespace

void compare_describing(const plan& wanted) {
  const auto brokers = wanted.brokers();
  const auto loaded = load(
      brokers,
      {.partitions = described_partitions, .records = described_partitions * records_in_each, .values = content::text});
  const auto group = fresh_group();
  execute({"weir", "groups", "reset", group, "-b", brokers, "-t", loaded.second, "--to-offset",
           std::to_string(described_commit), "--execute"});
  std::vector<describer> all{
      {"ConsumerGroupCommand",
       {std::filesystem::absolute("scripts/kafka"), "tool", "consumer.group.ConsumerGroupCommand", "--bootstrap-server",
        brokers, "--describe", "--group", group},
       is_right_java_row},
      {"weir",
       {"weir", "groups", "describe", group, "-b", brokers, "--format", "json"},
       [](const std::string& line) { return is_right_json(line, true); }},
      {"weir --no-age",
       {"weir", "groups", "describe", group, "-b", brokers, "--format", "json", "--no-age"},
       [](const std::string& line) { return is_right_json(line, false); }}};
  for (const auto& program : all)
    time_describing(program); // The broker has yet to compile the code that answers.
  for (int round = 0; round < wanted.rounds; ++round)
    for (auto& program : all)
      program.seconds.push_back(time_describing(program));
  fmt::print("\nDescribing a group of {} partitions, medians of {} round(s)\n", described_partitions, wanted.rounds);
  for (const auto& [name, words, is_right, seconds] : all)
    fmt::print("{:<21} {:.3f} s ({:.3f} to {:.3f}), {:.0f}% of Java's time\n", name, median(seconds),
               std::ranges::min(seconds), std::ranges::max(seconds),
               100 * median(seconds) / median(all.front().seconds));
  execute({"weir", "groups", "delete", group, "-b", brokers});
}

} // namespace weir::bench
