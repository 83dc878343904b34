// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/offsets/done_metadata.hpp>
#include <weir/runtime/pool/scheduler.hpp>

#include <random>

namespace weir::test::pooled {

using namespace detail;

inline constexpr std::int32_t partition_count = 2;

/// A promise that the surroundings break on purpose, to show that the checks notice.
enum class broken_promise : std::uint8_t { none, done_sets_are_dropped, drains_are_not_awaited };

struct logged_record {
  offset at;
  std::optional<std::string> key;
  int failures = 0;    ///< It fails so many more times.
  milliseconds wait{}; ///< What it asks for then, or 0 for a backoff.
  bool is_rejected = false;
  bool is_handled = false;   ///< Its handler has returned `done` or a rejection.
  bool is_finished = false;  ///< And a rejected one has its dead letter.
  bool is_committed = false; ///< A commit has covered it.
  instant not_before{};
};

/// The logs, the commits and the clock of one history, and the checks of what happens to each record.
class pool_world {
public:
  pool_world(std::uint32_t seed, broken_promise broken);

  [[nodiscard]] std::size_t below(std::size_t limit) { return random_() % limit; }
  [[nodiscard]] bool one_in(std::size_t count) { return below(count) == 0; }
  void require(bool holds, const std::string& what);

  [[nodiscard]] static topic_partition source_of(std::int32_t partition) { return {"t", partition}; }
  [[nodiscard]] offset end_of(std::int32_t partition) const { return log_of(partition).back().at + 1; }

  /// Gives the next records from `position`, and moves that past them.
  record_block fetch(std::int32_t partition, offset& position);

  /// Calls the handler for a record. Its key stays busy until `release_keys`.
  std::optional<record_failure> handle(std::int32_t partition, offset at, std::uint64_t worker);
  void release_keys(std::uint64_t worker);
  void note_dead_letter(std::int32_t partition, offset at);

  /// Stores a commit. With `is_last`, it must cover all that is finished.
  void commit(std::int32_t partition, offset position, done_set done, bool is_last);
  [[nodiscard]] std::pair<offset, done_set> resume(std::int32_t partition);

  /// All that no commit covers may come again.
  void note_crash(std::int32_t partition);

  [[nodiscard]] bool is_all_committed() const;

  /// Whether all records are handled, apart from those of the key that waits for the others.
  [[nodiscard]] bool are_others_handled() const;

  instant now{std::chrono::hours{1}};
  pool_order order;
  std::size_t metadata_bytes;
  std::size_t budget;
  bool has_crashes;
  std::optional<std::string> blocked_key; ///< Its records wait until `are_others_handled`.
  broken_promise broken;
  std::string violation;
  std::map<std::string, int> seen; ///< How often each rare thing has happened.

private:
  [[nodiscard]] const std::vector<logged_record>& log_of(std::int32_t partition) const {
    return logs_.at(static_cast<std::size_t>(partition));
  }
  std::vector<logged_record>& log_of(std::int32_t partition) { return logs_.at(static_cast<std::size_t>(partition)); }
  std::vector<logged_record>::iterator find(std::int32_t partition, offset at);
  void write_log(std::vector<logged_record>& log);

  std::mt19937 random_;
  std::array<std::vector<logged_record>, partition_count> logs_;
  std::map<std::int32_t, stored_commit> commits_;
  std::map<std::pair<std::int32_t, std::string>, std::uint64_t> busy_keys_;
};

} // namespace weir::test::pooled
