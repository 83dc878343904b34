// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

/// A region with time and its input as plain data, so that Weir and the model can both run it. All times are in
/// milliseconds, and all keys and values are text.
namespace weir::test::timed {

using text = std::optional<std::string>;

struct entry {
  text key;
  std::int64_t time = 0;
  text value;
};

struct topic_log {
  std::string name;
  std::int64_t max_delay = 0;
  std::vector<std::vector<entry>> partitions{};
};

enum class stage_kind : std::uint8_t {
  map,
  filter,
  flat_map,
  windows,
  sessions,
  table_join,
  stream_join,
  merge,
  timers,
  rekey
};

struct stage_plan {
  stage_kind kind = stage_kind::map;
  /// Windows give updates in place of final results, and a join is a left join.
  bool is_variant = false;
  /// A window's size, a session's gap, how far a join looks before, the TTL if not 0, or the partitions of a re-key.
  std::int64_t first = 0;
  /// A window's hop, or how far a join looks after.
  std::int64_t second = 0;
  /// For a join with a table, this is the history.
  std::int64_t grace = 0;
  /// Where one of the windows starts.
  std::int64_t offset = 0;
  /// The table or the second stream of a join or a merge.
  topic_log other{};
};

/// One stream that passes through the stages in turn.
struct scenario {
  topic_log stream;
  std::vector<stage_plan> stages{};
  /// Each value ends in its time, after a `/`. Kafka's timestamps cannot be below 0.
  bool has_time_in_values = false;
};

/// The sequences that Weir promises. `out KEY` has a key's results, and `late STAGE KEY` its late records at a stage.
/// `late other STAGE KEY` has those of a join's table or second stream. Each item is `VALUE@TIME`. A null key is in
/// every task, so its name ends in the task's number.
using outcome = std::map<std::string, std::vector<std::string>>;

/// Adds an item to the sequence whose name begins with `start`.
void note(outcome& all, const std::string& start, std::size_t task, const entry& item);

/// Writes null as `_`.
inline std::string shown(const text& value) {
  return value.value_or("_");
}

std::string describe(const scenario& plan);

/// Lists the sequences that differ. It is empty if none does.
std::string differences(const outcome& wanted, const outcome& found);

/// The partition in which Java's producer puts a key.
std::size_t partition_of(const std::string& key, std::size_t partitions);

} // namespace weir::test::timed
