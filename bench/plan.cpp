// SPDX-License-Identifier: Apache-2.0
#include "plan.hpp"

#include <spdlog/fmt/fmt.h>

#include <algorithm>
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

std::string one_of(const std::vector<std::string_view>& known, const char* kind, const std::string& name) {
  if (std::ranges::find(known, name) == known.end())
    throw std::invalid_argument{fmt::format("the {} '{}' is not one of {}", kind, name, fmt::join(known, ", "))};
  return name;
}

std::vector<std::string> some_of(const std::vector<std::string_view>& known, const char* kind,
                                 const std::string& list) {
  std::vector<std::string> names;
  std::istringstream in{list};
  for (std::string name; std::getline(in, name, ',');)
    names.push_back(one_of(known, kind, name));
  return names;
}

void read_option(plan& result, const std::string& option, const std::string& value) {
  if (option == "--readers")
    result.readers = some_of({"weir", "command", "weir-rdkafka", "ceiling", "loop", "franz-go", "java", "pekko",
                              "region", "flink", "streams", "pipe", "kcat", "region-disk", "flink-disk", "streams-disk",
                              "threads", "weir-node", "parallel-consumer"},
                             "reader", value);
  else if (option == "--rounds")
    result.rounds = positive<int>(option, value);
  else if (option == "--consumers")
    result.consumers = positive<int>(option, value);
  else if (option == "--scale")
    result.scale = positive<double>(option, value);
  else if (option == "--queries")
    result.queries = some_of({"q3", "q5", "q7", "q8", "q11", "q20"}, "query", value);
  else if (option == "--events")
    result.events = positive<std::int64_t>(option, value);
  else if (option == "--event-rate")
    result.event_rate = positive<std::int64_t>(option, value);
  else if (option == "--disorder")
    result.disorder_ms = value == "0" ? 0 : positive<std::int64_t>(option, value);
  else if (option == "--backend")
    result.is_on_disk = one_of({"memory", "rocksdb"}, "backend", value) == "rocksdb";
  else if (option == "--cap")
    result.cap_seconds = positive<int>(option, value);
  else
    throw std::invalid_argument{option + " is no option; bench/run --help lists them"};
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
    else
      read_option(result, word, words[i]);
  }
  if (result.scenarios.empty())
    throw std::invalid_argument{"name a scenario; bench/run --help lists them"};
  return result;
}

} // namespace weir::bench
