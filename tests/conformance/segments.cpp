// SPDX-License-Identifier: Apache-2.0
#include "segments.hpp"

#include "support/broker.hpp"
#include "support/process.hpp"

#include <algorithm>

namespace weir::test {

std::vector<std::string> segments_of(const std::string& topic) {
  std::vector<std::string> paths;
  for (const auto& file : std::filesystem::directory_iterator{kafka_dir() + "/broker-1/data/" + topic + "-0"})
    if (file.path().extension() == ".log")
      paths.push_back(file.path());
  std::ranges::sort(paths);
  return paths;
}

std::vector<stored_batch> batches_in(const std::string& segment) {
  const auto bytes = read_file(segment);
  std::vector<stored_batch> batches;
  for (std::size_t start = 0; start < bytes.size(); start += batches.back().bytes.size()) {
    const auto number = [&](std::size_t at, std::size_t size) {
      std::int64_t value = 0;
      for (const char next : bytes.substr(start + at, size))
        value = value * 256 + static_cast<unsigned char>(next);
      return value;
    };
    const bool is_current = number(16, 1) == 2;
    const auto attributes = static_cast<std::size_t>(is_current ? number(21, 2) : number(17, 1));
    batches.push_back({.offset = number(0, 8),
                       .format = static_cast<int>(number(16, 1)),
                       .codec = attributes & 7U,
                       .is_control = (attributes & 32U) != 0,
                       .count = is_current ? number(57, 4) : 0,
                       .bytes = bytes.substr(start, 12 + static_cast<std::size_t>(number(8, 4)))});
  }
  return batches;
}

std::vector<stored_batch> batches_of(const std::string& topic) {
  std::vector<stored_batch> batches;
  for (const auto& segment : segments_of(topic))
    std::ranges::move(batches_in(segment), std::back_inserter(batches));
  return batches;
}

} // namespace weir::test
