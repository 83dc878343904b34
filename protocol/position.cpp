// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/position.hpp>

#include <ostream>

namespace weir {

std::string to_string(const topic_partition& source) {
  return source.topic + '[' + std::to_string(source.partition) + ']';
}

std::string to_string(const partition_list& sources) {
  constexpr std::size_t max_named = 12;
  std::string text;
  for (std::size_t i = 0; i < sources.size() && i < max_named; ++i)
    text += (i == 0 ? "" : ", ") + to_string(sources[i]);
  if (sources.size() > max_named)
    text += " and " + std::to_string(sources.size() - max_named) + " more";
  return text;
}

std::ostream& operator<<(std::ostream& out, offset position) {
  return out << position.value;
}

std::ostream& operator<<(std::ostream& out, const topic_partition& source) {
  return out << to_string(source);
}

} // namespace weir
