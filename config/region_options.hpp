// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/producer_options.hpp>

namespace weir {

namespace detail::sql {
class database;
} // namespace detail::sql

namespace detail {
class backend_factory;
struct backend_setup;
} // namespace detail

/// Where a checkpoint store is: the path of an SQLite file. For PostgreSQL, see `file_or_postgres`.
struct store_address {
  store_address() = default;
  /// Names an SQLite file.
  store_address(std::string path) : text{std::move(path)} {}
  /// Names an SQLite file.
  store_address(const char* path) : text{path} {}

  /// The path, or the URL.
  std::string text;
  /// Opens a URL. Only `file_or_postgres` sets it, so that other programs need not link libpq.
  expected<std::unique_ptr<detail::sql::database>> (*open_url)(const std::string&, std::chrono::milliseconds) = nullptr;
};

/// An address that may also be a `postgresql://` URL. To call this, link `weir::postgres`.
store_address file_or_postgres(std::string text);

/// A folder on this machine in which a region keeps its state; see `rocksdb_in`. By default there is none.
struct local_directory {
  /// The folder's path.
  std::string path;
  /// Opens the folder. Only `rocksdb_in` sets it, so that other programs need not link RocksDB.
  expected<std::unique_ptr<detail::backend_factory>> (*open)(const detail::backend_setup&) = nullptr;
};

/// Keeps a region's state in RocksDB, in a folder that is created if it is missing. The folder is only a cache of the
/// checkpoint store. To call this, link `weir::rocksdb`.
local_directory rocksdb_in(std::string path);

/// What a task does while one of its inputs has no record; see `keep_waiting`, `go_on_after` and `advance_after`.
struct quiet_rule {
  /// An input is passed once Kafka has shown it at its end for so long. If absent, it never is.
  std::optional<std::chrono::milliseconds> after{};
  /// Whether the task's clock runs on with the wall clock while all its inputs are passed.
  bool advances = false;
};

/// A task waits for a quiet input, however long. The results are then the same on every run.
inline constexpr quiet_rule keep_waiting{};

/// A task goes on without an input that has been at its end for so long.
constexpr quiet_rule go_on_after(std::chrono::milliseconds time) {
  return {time, false};
}

/// As `go_on_after`, and while all inputs are quiet, the task's clock runs on with the wall clock, so that windows
/// close.
constexpr quiet_rule advance_after(std::chrono::milliseconds time) {
  return {time, true};
}

/// How a region takes checkpoints, recovers and writes its output.
struct region_options {
  /// Where the checkpoints are: an SQLite file, which is created if it is missing, or PostgreSQL.
  store_address store{};
  /// The region's name in the store; the group id if empty. A new name starts with empty state, at the start position
  /// or as rebuild says. It takes up to 249 of a-z, A-Z, 0-9, `.`, `_` and `-`.
  std::string name{};
  /// Time from one checkpoint to the next. Range: 10ms to `longest_duration`.
  std::chrono::milliseconds checkpoint_period = std::chrono::seconds{1};
  /// Also checkpoint once a poller has delivered this many records since the last one. Range: 1 to 1,000,000,000.
  std::optional<std::int64_t> trigger_count{};
  /// The number of groups into which keys are hashed to divide them among a stage's workers. It is not stored, and may
  /// change between runs. Range: 1 to 4096.
  std::int64_t key_groups = 4096;
  /// How many checkpoints of each partition the store keeps. Range: 1 to 100.
  std::int64_t kept_checkpoints = 5;
  /// Time for all tasks to finish their work and hand over their state; without transactions, it counts from the last
  /// batch that was finished. If absent, 30s, or what `transaction_timeout` leaves. Range: 10ms to `longest_duration`.
  std::optional<std::chrono::milliseconds> drain_timeout{};
  /// Time for the store to write a checkpoint. If absent, 30s, or what `transaction_timeout` leaves. Range: 10ms to
  /// `longest_duration`.
  std::optional<std::chrono::milliseconds> store_timeout{};
  /// The longest that a restore may go without progress. Range: 10ms to `longest_duration`.
  std::chrono::milliseconds reset_timeout = std::chrono::minutes{3};
  /// How often in a row a task's failure resets the region, before it stops the consumer. A checkpoint past the failure
  /// resets the count. Range: 0 to 1,000,000.
  std::int64_t max_resets = 10;
  /// The wait before a reset. It doubles, up to 64 times this. Range: 1ms to `longest_duration`.
  std::chrono::milliseconds reset_backoff{100};
  /// Whether output and dead letters are written in transactions, or at least once.
  bool exactly_once = true;
  /// When Kafka aborts the transaction of a group member that has died. If absent, `transaction.timeout.ms`, or else
  /// `checkpoint_period` plus 9s, or more if `drain_timeout` and `store_timeout` need it. Range: 1s to
  /// `longest_duration`.
  std::optional<std::chrono::milliseconds> transaction_timeout{};
  /// Tunes what the region produces. The brokers, the login and the logger are the consumer's.
  producer_options output{};
  /// Whether a partition without a checkpoint is read from the beginning of its log, and writes no output for the
  /// records before the group's commit. It also lets a checkpoint catch up with the commit of a region of another name.
  bool rebuild = false;
  /// Where the state is kept while the region runs: in memory, or with `rocksdb_in` on disk.
  local_directory state_directory{};
  /// With a `state_directory`, the bytes of memory for all state. Without one, those for the decoded states, which come
  /// on top of the stored form of all state. Range: 4MiB to 1024GiB.
  std::uint64_t state_memory = std::uint64_t{256} << 20U;
  /// In a region with time: what a task does while an input is quiet. If absent it waits, and a table is refused.
  std::optional<quiet_rule> when_quiet{};
  /// In a region with time: whether `until_end` takes the logs to be complete, and closes the windows that are open.
  bool close_at_end = false;
  /// In a region with time: whether inputs that are joined may have their keys placed by a partitioner that Weir does
  /// not know. They must all have the same.
  bool trust_partitioner = false;
};

} // namespace weir
