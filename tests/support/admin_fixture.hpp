// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "command_fixture.hpp"

#include <sstream>

namespace weir::test {

using json_rows = std::vector<nlohmann::json>;

inline words words_of(const std::string& line) {
  std::istringstream text{line};
  return {std::istream_iterator<std::string>{text}, {}};
}

/// A value as Kafka's tools print it.
inline std::string as_word(const nlohmann::json& value) {
  if (value.is_null())
    return "-";
  return value.is_string() ? value.get<std::string>() : value.dump();
}

/// One field of each row.
inline words column_of(const json_rows& rows, const std::string& field) {
  words column;
  for (const auto& row : rows)
    column.push_back(as_word(row.at(field)));
  return column;
}

/// Runs `weir groups` and `weir topics`, and Kafka's own tools, against the plain Kafka.
struct admin_fixture : command_fixture {
  [[nodiscard]] words weir_line(const words& arguments) const {
    return concat(concat({"weir"}, arguments), {"-b", kafka.address(), "--broker-timeout", "60s"});
  }

  [[nodiscard]] process_result run_weir(const words& arguments) const { return run(weir_line(arguments)); }

  /// The command must succeed.
  [[nodiscard]] json_rows rows_of(const words& arguments) const {
    const auto result = run_weir(concat(arguments, {"--format", "json"}));
    BOOST_REQUIRE(ends_with(result, 0));
    json_rows rows;
    for (const auto& line : lines_of(result.output))
      rows.push_back(nlohmann::json::parse(line));
    return rows;
  }

  [[nodiscard]] json_rows described(const words& more = {}) const {
    return rows_of(concat({"groups", "describe", group}, more));
  }

  /// Whether the group exists, and each of its partitions has an owner.
  [[nodiscard]] bool is_assigned() const {
    const auto result = run_weir({"groups", "describe", group, "--no-age", "--format", "json"});
    return result.status == 0 && result.output.find(R"("state":"Stable")") != std::string::npos &&
           !contains(result.output, R"("owner":null)");
  }

  [[nodiscard]] words tool_line(const std::string& name, const words& arguments) const {
    return concat({script("kafka"), "tool", name, "--bootstrap-server", kafka.address()}, arguments);
  }

  /// The words of each line that a tool of Kafka's prints.
  [[nodiscard]] std::vector<words> run_tool(const std::string& name, const words& arguments) const {
    const auto result = run(tool_line(name, arguments));
    BOOST_REQUIRE(ends_with(result, 0));
    std::vector<words> table;
    for (const auto& line : lines_of(result.output))
      table.push_back(words_of(line));
    return table;
  }

  [[nodiscard]] std::vector<words> run_group_tool(const words& arguments) const {
    auto table =
        run_tool("consumer.group.ConsumerGroupCommand", concat({"--group", group, "--timeout", "60000"}, arguments));
    std::erase_if(table, [this](const words& row) { return row.empty() || row.front() != group; });
    return table;
  }

  static std::int64_t millis_ago(std::chrono::milliseconds age) {
    return std::chrono::floor<std::chrono::milliseconds>(std::chrono::system_clock::now().time_since_epoch() - age)
        .count();
  }
};

} // namespace weir::test
