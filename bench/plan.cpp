// SPDX-License-Identifier: Apache-2.0
#include "plan.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <array>
#include <fstream>
#include <sstream>

namespace weir::bench {

namespace {

template <class Number>
Number positive(const std::string& option, const std::string& text) {
  Number value{};
  if (std::istringstream in{text}; !(in >> value) || !in.eof() || value <= 0)
    throw std::invalid_argument{fmt::format("{} is '{}'; give a number above 0", option, text)};
  return value;
}

std::vector<std::string> reader_names(const std::string& list) {
  constexpr std::array<std::string_view, 19> known{
      "weir",    "command",   "weir-rdkafka",     "ceiling", "loop", "franz-go",    "java",       "pekko",
      "region",  "flink",     "streams",          "pipe",    "kcat", "region-disk", "flink-disk", "streams-disk",
      "threads", "weir-node", "parallel-consumer"};
  std::vector<std::string> names;
  std::istringstream in{list};
  for (std::string name; std::getline(in, name, ','); names.push_back(name))
    if (std::ranges::find(known, name) == known.end())
      throw std::invalid_argument{fmt::format("the reader '{}' is not one of {}", name, fmt::join(known, ", "))};
  return names;
}

} // namespace

std::string plan::address(const std::string& file) const {
  std::string line;
  if (std::ifstream in{dir + '/' + file}; !std::getline(in, line))
    throw std::runtime_error{fmt::format(
        "cannot read {}/{}; give the folder of a cluster that scripts/kafka runs, with --secure for TLS", dir, file)};
  return line;
}

std::vector<std::string> plan::choose(std::vector<std::string> usual, const std::vector<std::string>& others) const {
  if (readers.empty())
    return usual;
  usual.insert(usual.end(), others.begin(), others.end());
  auto chosen = readers;
  std::erase_if(chosen, [&](const std::string& name) { return std::ranges::find(usual, name) == usual.end(); });
  if (chosen.empty())
    throw std::invalid_argument{fmt::format("--readers names none of this scenario's: {}", fmt::join(usual, ", "))};
  return chosen;
}

plan read_plan(std::span<const std::string> words) {
  plan result{words.front()};
  for (std::size_t i = 1; i < words.size(); ++i) {
    const auto& word = words[i];
    if (!word.starts_with('-'))
      result.scenarios.push_back(word);
    else if (++i == words.size())
      throw std::invalid_argument{word + " needs a value"};
    else if (word == "--readers")
      result.readers = reader_names(words[i]);
    else if (word == "--rounds")
      result.rounds = positive<int>(word, words[i]);
    else if (word == "--consumers")
      result.consumers = positive<int>(word, words[i]);
    else if (word == "--scale")
      result.scale = positive<double>(word, words[i]);
    else
      throw std::invalid_argument{word + " is not one of --readers, --rounds, --consumers and --scale"};
  }
  if (result.scenarios.empty())
    throw std::invalid_argument{"name a scenario; bench/run --help lists them"};
  return result;
}

} // namespace weir::bench
