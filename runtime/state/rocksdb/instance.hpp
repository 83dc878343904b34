// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/state/state_backend.hpp>

#include <rocksdb/db.h>

#include <mutex>

namespace weir::detail {

/// What the RocksDB instances of one region share: their options, and one budget for write buffers and blocks.
class rocksdb_pool {
public:
  explicit rocksdb_pool(std::size_t memory);

  /// Opens the instance in a folder, or creates it.
  static expected<std::unique_ptr<state_backend>> open(const std::shared_ptr<rocksdb_pool>& pool,
                                                       const std::string& path);

  [[nodiscard]] bool is_open(const std::string& path) const;

private:
  class instance;

  [[nodiscard]] std::size_t count_open() const;
  void flush_if_full();

  rocksdb::Options options_;
  mutable std::mutex mutex_;
  std::map<std::string, rocksdb::DB*> open_; ///< One that is being closed is null.
};

} // namespace weir::detail
