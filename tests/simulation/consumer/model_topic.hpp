// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/offsets/start_marker.hpp>

#include <array>
#include <set>

namespace weir::test::simulated {

inline constexpr std::int32_t partition_count = 3;
inline constexpr const char* topic_name = "t";

inline topic_partition source_of(std::int32_t partition) {
  return {topic_name, partition};
}

struct model_record {
  std::size_t id = 0; ///< No other record of the history has it, even after a truncation. It is also the value.
  timestamp time;
  bool is_control_record = false; ///< The end of a transaction takes an offset, and is not delivered.
};

struct model_log {
  [[nodiscard]] std::int64_t end() const { return std::ssize(records); }
  [[nodiscard]] const model_record& at(std::int64_t index) const { return records.at(static_cast<std::size_t>(index)); }

  std::vector<model_record> records; ///< By offset, with those that retention has deleted.
  std::int64_t beginning = 0;
  std::vector<std::int64_t> truncations; ///< Where each leader epoch but the first begins.
};

/// The one topic of a history, and the group's commits for it.
struct model_topic {
  [[nodiscard]] model_log& log(std::int32_t partition) { return logs.at(static_cast<std::size_t>(partition)); }

  [[nodiscard]] const model_log& log(std::int32_t partition) const {
    return logs.at(static_cast<std::size_t>(partition));
  }

  [[nodiscard]] offset committed(std::int32_t partition) const {
    const auto found = commits.find(source_of(partition));
    return found == commits.end() ? no_offset : found->second.position;
  }

  [[nodiscard]] std::string id_text() const { return "id" + std::to_string(id); }

  [[nodiscard]] bool has_commit_of_former_topic(std::int32_t partition) const {
    const auto found = commits.find(source_of(partition));
    return found != commits.end() && found->second.metadata.find(";topic=") != std::string::npos &&
           !found->second.metadata.ends_with(id_text());
  }

  std::array<model_log, partition_count> logs;
  detail::commit_map commits;
  bool exists = true;
  int id = 1; ///< It rises when the topic is deleted.
};

} // namespace weir::test::simulated
