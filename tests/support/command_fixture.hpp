// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "broker.hpp"
#include "process.hpp"
#include "wait.hpp"

#include <nlohmann/json.hpp>

namespace weir::test {

using words = std::vector<std::string>;

inline words concat(words first, const words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

/// Makes a program read its standard input from a file or a named pipe. It keeps the shell's process id.
inline words with_input(const std::string& path, words program) {
  program.front() = beside_tests(program.front());
  return concat({"/bin/sh", "-c", R"(exec "$@" < "$0")", path}, program);
}

/// Lets SIGHUP reach a program even if the tests run under nohup.
inline words with_hangups(words program) {
  program.front() = beside_tests(program.front());
  return concat({"/usr/bin/env", "--default-signal=HUP"}, program);
}

/// The numbers from `first` to before `end`, each between two texts.
inline words numbered(int first, int end, const std::string& before = "", const std::string& after = "") {
  words all;
  for (; first < end; ++first)
    all.push_back(std::string{before}.append(std::to_string(first)).append(after));
  return all;
}

inline std::string as_lines(const words& lines) {
  std::string text;
  for (const auto& line : lines)
    text.append(line).append("\n");
  return text;
}

/// Whether a program has ended with this status, and its standard error has all of these texts.
inline judgement ends_with(const process_result& result, int status, const words& said = {}) {
  const auto is_said = [&result](const std::string& part) { return result.errors.find(part) != std::string::npos; };
  return judge(result.status == status && std::ranges::all_of(said, is_said),
               "status " + std::to_string(result.status) + ": " + result.errors.substr(0, 4000));
}

/// Runs the `weir` command against a Kafka.
struct command_fixture {
  explicit command_fixture(property_map client = {}) : kafka{std::move(client)} {}

  [[nodiscard]] words command(const std::string& name, const std::string& its_topic, const words& more = {}) const {
    return concat({"weir", name, "-b", kafka.address(), "-t", its_topic}, more);
  }

  [[nodiscard]] process_result produce(const std::string& to, std::string_view text, const words& more = {}) const {
    return run(with_input(files.write("input", text), command("produce", to, more)));
  }

  /// What `weir consume` prints of a whole topic, without a group.
  [[nodiscard]] std::string printed(const std::string& from, const words& more = {}) const {
    const auto result = run(command("consume", from, concat({"--start-position", "beginning", "-e"}, more)));
    BOOST_REQUIRE_MESSAGE(result.status == 0, result.errors);
    return result.output;
  }

  [[nodiscard]] words values_of(const std::string& from) const {
    return lines_of(printed(from, {"--format", "value"}));
  }

  [[nodiscard]] std::vector<nlohmann::json> records_of(const std::string& from, const words& more = {}) const {
    std::vector<nlohmann::json> records;
    for (const auto& line : lines_of(printed(from, more)))
      records.push_back(nlohmann::json::parse(line));
    return records;
  }

  void add_values(const std::string& to, const words& values) {
    std::vector<input> records;
    for (const auto& value : values)
      records.push_back({value});
    kafka.produce(to, records);
  }

  /// A record of `from[0]` as the dead-letter topic has it.
  static input dead_letter(const std::string& from, const std::string& value, std::int32_t partition = 0) {
    return {.value = value,
            .partition = partition,
            .headers = {{"weir.topic", from},
                        {"weir.partition", "0"},
                        {"weir.offset", "0"},
                        {"weir.timestamp", "1700000000000"},
                        {"weir.reason", "rejected"},
                        {"weir.attempts", "1"}}};
  }

  broker kafka;
  scratch_dir files;
  std::string group = unique_name("group");
};

} // namespace weir::test
