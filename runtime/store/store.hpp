// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/state/entry_format.hpp>
#include <weir/protocol/error.hpp>
#include <weir/runtime/store/runs.hpp>

#include <optional>
#include <set>

namespace weir::detail {

/// Rises each time that a partition is taken.
enum class owner_number : std::uint64_t {};

/// Counts a partition's checkpoints, from 1.
enum class checkpoint_number : std::uint64_t {};

template <class Number>
Number following(Number number) {
  return Number{static_cast<std::uint64_t>(number) + 1};
}

/// Tells one partition's checkpoints apart, whoever wrote them.
struct checkpoint_name {
  owner_number owner{};
  checkpoint_number number{};

  friend bool operator==(checkpoint_name, checkpoint_name) = default;
};

using owner_map = std::map<topic_partition, owner_number>;

/// A region's stages with state.
struct region_layout {
  std::string name;
  std::map<std::string, stage_id> stages{}; ///< By their stored names. The id 0 asks the store for one.
  std::set<stage_id> removed{};             ///< Their entries no longer count, and go when their runs are merged.
};

/// One partition's part of a checkpoint, without its state.
struct checkpoint_mark {
  owner_number owner{};
  checkpoint_number number{};
  offset next;
  timestamp time;
  bool is_prepared = false;
  state_id state{};
};

inline std::optional<checkpoint_name> name_of(const std::optional<checkpoint_mark>& mark) {
  return mark ? std::optional{checkpoint_name{mark->owner, mark->number}} : std::nullopt;
}

/// The topic that a partition's offsets and state belong to.
struct topic_identity {
  std::string id{};                 ///< Empty if it is not known.
  std::int32_t partition_count = 0; ///< 0 if it is not known.

  friend bool operator==(const topic_identity&, const topic_identity&) = default;
};

/// Why a partition's offsets do not fit its log.
struct log_change {
  std::string reason;
  std::optional<offset> intact_to{}; ///< Where the log was truncated. If absent, the whole topic was replaced.
};

/// What a partition's new owner gets.
struct restored_partition {
  owner_number owner{};
  offset initial = no_offset; ///< The offset of the partition's first checkpoint.
  std::optional<checkpoint_mark> complete;
  std::optional<checkpoint_mark> prepared; ///< A prepared checkpoint must be settled before the next write.
  run_list runs;                           ///< The chain of `complete`.
  checkpoint_number last{};                ///< The next checkpoint gets the number after this one.
  topic_identity topic{};                  ///< A new partition has the count of its topic's other partitions.
  offset output_from = no_offset;          ///< Kafka already has the output before this offset.
  std::optional<log_change> refusal{};     ///< The partition may not be read until a rewind.
  std::string log_mark{};                  ///< The log mark of `complete`.
};

/// What has changed in a partition since its last complete checkpoint.
struct partition_update {
  owner_number owner{};
  offset next;
  shared_entries changed{}; ///< It may be null.
  bool forgets_the_rest = false;
  bool is_unchanged = false; ///< The write only checks the owner and the base.
  bool is_certain = false;   ///< The checkpoint is complete at once, even in a prepared write.
  checkpoint_name base{};    ///< The complete checkpoint that the update builds on; zeros for none.
  checkpoint_number after{}; ///< The new number must exceed this one, which a lost checkpoint may have had.
  topic_identity topic{};    ///< The store takes from it what it does not know yet.
  offset output_from = no_offset;
  std::string log_mark{}; ///< What the poller needs to tell that the log is still the one that it has read.
  state_id base_state{};  ///< The state of `base`.
  std::uint64_t line = 0; ///< That of the take.

  [[nodiscard]] bool has_changes() const { return changed && !changed->empty(); }
  [[nodiscard]] state_id parent() const { return forgets_the_rest ? state_id{} : base_state; }
  [[nodiscard]] state_id changed_state() const { return {line, parent().depth + 1}; }
  /// The state of the checkpoint that the update becomes.
  [[nodiscard]] state_id state() const { return has_changes() ? changed_state() : parent(); }
};

struct pruned_partition {
  run_list mergeable;    ///< See `run_usage::shared`.
  bool has_more = false; ///< Another call may find more to delete.
};

/// Some chunks of a run that merges others. They count for nothing until the last part has been written.
struct merge_part {
  owner_number owner{};
  chunk_place first;
  std::vector<std::string> chunks{}; ///< Entries in their packed form.
  std::vector<run_id> inputs{};
  std::optional<run_info> result{}; ///< Set in the last part. The run then takes the place of `inputs`.
};

/// A prepared checkpoint waits for a transaction to say whether it counts.
enum class checkpoint_status : std::uint8_t { prepared, complete };

/// Keeps one region's checkpoints. Each call blocks, applies whole or not at all, and is durable when it returns.
/// One thread at a time may use it.
///
/// A call under an old owner number fails with `errc::fenced`, and damage with `errc::unreadable_data`. If the store
/// has lost what a write builds on, or has a refusal, the write fails with `errc::checkpoint_mismatch`. After any other
/// failure it is unknown whether the call applied: take the partitions again.
class checkpoint_store {
public:
  virtual ~checkpoint_store() = default;

  /// Raises the partitions' owner numbers, so that their former owners can write no more.
  virtual expected<std::map<topic_partition, restored_partition>> take(const std::set<topic_partition>& sources) = 0;

  virtual expected<void> write(const std::map<topic_partition, partition_update>& updates, timestamp time,
                               checkpoint_status status) = 0;

  /// Completes the partitions' prepared checkpoints, or drops them. A partition that has none stays as it is.
  virtual expected<void> settle(const owner_map& owners, bool counts) = 0;

  /// The checkpoints that are kept, the oldest first.
  virtual expected<std::map<topic_partition, std::vector<checkpoint_mark>>> list() = 0;

  /// Stores a refusal for a partition that has checkpoints; for a replaced topic, for all such partitions of it.
  /// Returns it as it is stored: `intact_to` is never past the last checkpoint, so a rewind to it skips no record.
  virtual expected<log_change> refuse(const topic_partition& source, const log_change& change) = 0;

  /// Fails with `errc::checkpoint_mismatch` if a run is gone, as it is once a new owner has merged it.
  virtual expected<std::vector<entry_list>> read_chunks(const std::vector<chunk_place>& places) = 0;

  /// Deletes a bounded amount of what no kept checkpoint needs, including the chunks of unfinished merges.
  virtual expected<std::map<topic_partition, pruned_partition>> prune(const owner_map& owners) = 0;

  /// The last part fails with `errc::checkpoint_mismatch` if an earlier one is gone, or the inputs may not be merged.
  virtual expected<void> write_merge(const merge_part& part) = 0;
};

} // namespace weir::detail
