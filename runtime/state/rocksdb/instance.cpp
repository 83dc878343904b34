// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/state/rocksdb/instance.hpp>

#include <weir/protocol/text.hpp>

#include <rocksdb/cache.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/perf_level.h>
#include <rocksdb/table.h>
#include <rocksdb/version.h>
#include <rocksdb/write_batch.h>
#include <rocksdb/write_buffer_manager.h>

#include <algorithm>

namespace weir::detail {

namespace {

/// No entry has the empty key.
constexpr std::string_view position_key;

rocksdb::Slice as_slice(std::string_view bytes) {
  return {bytes.empty() ? "" : bytes.data(), bytes.size()}; // NOLINT(bugprone-suspicious-stringview-data-usage)
}

std::string_view as_view(const rocksdb::Slice& bytes) {
  return {bytes.data(), bytes.size()};
}

tl::unexpected<error> rocksdb_error(const rocksdb::Status& status) {
  return fail(errc::client_failed, printable("RocksDB says: " + status.ToString()));
}

/// RocksDB counts each comparison in a thread-local variable, which takes a tenth of the time in a shared library.
class uncounted_calls {
public:
  uncounted_calls() { rocksdb::SetPerfLevel(rocksdb::PerfLevel::kDisable); }
  uncounted_calls(const uncounted_calls&) = delete;
  uncounted_calls& operator=(const uncounted_calls&) = delete;
  ~uncounted_calls() { rocksdb::SetPerfLevel(before_); }

private:
  rocksdb::PerfLevel before_ = rocksdb::GetPerfLevel();
};

std::shared_ptr<rocksdb::TableFactory> make_table_factory(std::shared_ptr<rocksdb::Cache> cache) {
  rocksdb::BlockBasedTableOptions table;
  table.block_cache = std::move(cache);
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));
  table.optimize_filters_for_memory = true;
  table.data_block_index_type = rocksdb::BlockBasedTableOptions::kDataBlockBinaryAndHash;
  // Indexes and filters count against the budget. In parts, a miss costs one small read however large a file is.
  table.cache_index_and_filter_blocks = true;
  table.cache_index_and_filter_blocks_with_high_priority = true;
  table.index_type = rocksdb::BlockBasedTableOptions::kTwoLevelIndexSearch;
  table.partition_filters = true;
  table.pin_top_level_index_and_filter = true;
  return std::shared_ptr<rocksdb::TableFactory>{rocksdb::NewBlockBasedTableFactory(table)};
}

} // namespace

/// One partition's instance. It has no write-ahead log: its one column family reaches the disk in the order of the
/// writes, and the checkpoint store has whatever a crash loses.
class rocksdb_pool::instance final : public state_backend {
public:
  instance(std::shared_ptr<rocksdb_pool> pool, std::string path, std::unique_ptr<rocksdb::DB> db)
      : pool_{std::move(pool)}, path_{std::move(path)}, db_{std::move(db)} {
    const std::scoped_lock lock{pool_->mutex_};
    pool_->open_[path_] = db_.get();
  }

  instance(const instance&) = delete;
  instance& operator=(const instance&) = delete;

  ~instance() override {
    std::unique_lock lock{pool_->mutex_};
    pool_->open_[path_] = nullptr;
    lock.unlock();
    rocksdb::FlushOptions options;
    options.allow_write_stall = true;           // The flush in RocksDB's own shutdown would wait for compactions.
    db_->Flush(options).PermitUncheckedError(); // The next start then finds all, or else reads it from the store.
    db_.reset();
    lock.lock();
    pool_->open_.erase(path_);
  }

  expected<bool> get(std::string_view key, std::string& value) const override {
    const uncounted_calls quick;
    const auto status = db_->Get(reading_, as_slice(key), &value);
    if (!status.ok() && !status.IsNotFound())
      return rocksdb_error(status);
    return status.ok();
  }

  [[nodiscard]] expected<entry_list> scan(key_range range, std::size_t page_bytes) const override {
    entry_list found;
    if (range.from >= range.until)
      return found;
    const auto until = as_slice(range.until);
    rocksdb::ReadOptions options;
    options.iterate_upper_bound = &until; // Otherwise it would walk over the deletions behind the range.
    const std::unique_ptr<rocksdb::Iterator> next{db_->NewIterator(options)};
    for (next->Seek(as_slice(range.from)); next->Valid(); next->Next()) {
      if (as_view(next->key()) != position_key)
        found.add({as_view(next->key()), as_view(next->value())});
      if (found.bytes().size() >= page_bytes)
        break;
    }
    if (!next->status().ok())
      return rocksdb_error(next->status());
    return found;
  }

  expected<void> write(std::string_view entries, std::string_view position) override {
    const auto status = write_batch(entries, position, false);
    return status.ok() ? expected<void>{} : rocksdb_error(status);
  }

  expected<bool> try_write(std::string_view entries, std::string_view position) override {
    const auto status = write_batch(entries, position, true);
    if (!status.ok() && !status.IsIncomplete())
      return rocksdb_error(status);
    return status.ok();
  }

  [[nodiscard]] expected<std::string> position() const override {
    std::string value;
    return get(position_key, value).map([&value](bool exists) { return exists ? value : ""; });
  }

private:
  rocksdb::Status write_batch(std::string_view entries, std::string_view position, bool no_slowdown) {
    const uncounted_calls quick;
    rocksdb::WriteBatch batch{2 * entries.size()};
    auto status = batch.Put(as_slice(position_key), as_slice(position));
    while (status.ok() && !entries.empty()) {
      const auto [key, value] = take_entry(entries);
      status = value ? batch.Put(as_slice(key), as_slice(*value)) : batch.Delete(as_slice(key));
    }
    rocksdb::WriteOptions options;
    options.disableWAL = true;
    options.no_slowdown = no_slowdown;
    pool_->flush_if_full();
    return status.ok() ? db_->Write(options, &batch) : status;
  }

  std::shared_ptr<rocksdb_pool> pool_;
  std::string path_;
  std::unique_ptr<rocksdb::DB> db_;
  rocksdb::ReadOptions reading_;
};

/// The write buffers are charged to the cache, and may take half of it. Neither has a strict limit, because that would
/// fail reads, or stall the writes of all instances for ever.
rocksdb_pool::rocksdb_pool(std::size_t memory) {
  constexpr std::size_t kib = 1024;
  rocksdb::LRUCacheOptions cache_options;
  cache_options.capacity = memory;
  cache_options.num_shard_bits = 2;
  cache_options.high_pri_pool_ratio = 0.5;
  const auto cache = rocksdb::NewLRUCache(cache_options);
  auto& o = options_;
  o.create_if_missing = true;
  o.table_factory = make_table_factory(cache);
  o.write_buffer_manager = std::make_shared<rocksdb::WriteBufferManager>(memory / 2, cache);
  o.memtable_whole_key_filtering = true;
  o.memtable_prefix_bloom_size_ratio = 0.02;
  o.arena_block_size = 64 * kib;
  o.allow_concurrent_memtable_write = false; // One writer inserts sorted keys more quickly.
  o.compression = rocksdb::kLZ4Compression;
  o.level_compaction_dynamic_level_bytes = true;
  o.max_background_jobs = 4;
  o.max_open_files = 128;
  o.max_file_opening_threads = 1;
  o.avoid_flush_during_shutdown = true;
  o.allow_fallocate = false;
  o.info_log_level = rocksdb::InfoLogLevel::WARN_LEVEL;
  o.max_log_file_size = kib * kib;
  o.keep_log_file_num = 2;
  o.max_manifest_file_size = 16 * kib * kib;
  o.stats_dump_period_sec = 0;
  o.stats_persist_period_sec = 0;
}

expected<std::unique_ptr<state_backend>> rocksdb_pool::open(const std::shared_ptr<rocksdb_pool>& pool,
                                                            const std::string& path) {
  // A write buffer's filter takes its memory at once, so the buffers get smaller as the instances get more.
  auto options = pool->options_;
  const auto others = std::max<std::size_t>(pool->count_open(), 3);
  options.write_buffer_size =
      std::clamp<std::size_t>(2 * options.write_buffer_manager->buffer_size() / (others + 1), 256U << 10U, 64U << 20U);
  std::unique_ptr<rocksdb::DB> db;
#if ROCKSDB_MAJOR >= 10
  const auto status = rocksdb::DB::Open(options, path, &db);
#else
  rocksdb::DB* raw = nullptr;
  const auto status = rocksdb::DB::Open(options, path, &raw);
  db.reset(raw);
#endif
  if (!status.ok())
    return rocksdb_error(status);
  return std::make_unique<instance>(pool, path, std::move(db));
}

bool rocksdb_pool::is_open(const std::string& path) const {
  const std::scoped_lock lock{mutex_};
  return open_.contains(path);
}

std::size_t rocksdb_pool::count_open() const {
  const std::scoped_lock lock{mutex_};
  return open_.size();
}

/// RocksDB would flush the instance that is written to, however little it holds, and leave the budget to idle ones.
void rocksdb_pool::flush_if_full() {
  const auto& buffers = *options_.write_buffer_manager;
  if (buffers.mutable_memtable_memory_usage() < buffers.buffer_size() / 4 * 3)
    return;
  const std::scoped_lock lock{mutex_};
  std::pair<std::uint64_t, rocksdb::DB*> largest;
  for (const auto& [path, db] : open_)
    if (std::uint64_t bytes = 0; db != nullptr &&
                                 db->GetIntProperty(rocksdb::DB::Properties::kCurSizeActiveMemTable, &bytes) &&
                                 bytes > largest.first)
      largest = {bytes, db};
  rocksdb::FlushOptions options;
  options.wait = false;
  options.allow_write_stall = true; // Otherwise this call would wait for compactions.
  if (largest.second)
    largest.second->Flush(options).PermitUncheckedError(); // That instance's next write reports it.
}

} // namespace weir::detail
