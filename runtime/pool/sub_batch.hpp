// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/pool_options.hpp>
#include <weir/runtime/pool/work_request.hpp>

namespace weir::detail {

/// A batch inside a pool.
struct job {
  std::uint64_t id = 0;
  packed_batch batch;
  std::size_t open = 0; ///< The number of its unfinished sub-batches.
  bool has_started = false;
  std::vector<std::pair<std::uint32_t, record_block>> results{}; ///< Output, by its input record's index.

  /// Takes the output, in the order of the input records.
  record_block take_output();
};

/// Records of one job that go to one worker, in order.
struct sub_batch {
  job* parent = nullptr;
  std::shared_ptr<const record_block> records;
  std::vector<std::uint32_t> indexes; ///< Each record's index in the batch.
  std::int64_t attempts = 0;          ///< Failed attempts at the first record.
  std::int64_t losses = 0;            ///< Workers that were lost while they had these records.

  /// The records from `from` to before `until`, by their index in this sub-batch.
  [[nodiscard]] sub_batch part(std::size_t from, std::size_t until) const;
  /// Makes a sub-batch for each record.
  [[nodiscard]] std::vector<sub_batch> split_by_record() const;
  [[nodiscard]] std::size_t count_before(offset at) const;
  /// Gives the job what a worker has derived from the first `count` records.
  void keep_output(const record_block& derived, std::size_t count) const;
};

/// A sub-batch, and the key that orders it within its partition. Without a key, it may be sent at any time.
using ordered_sub_batch = std::pair<std::optional<std::string_view>, sub_batch>;

/// Splits a batch by what must stay in order, and leaves out the records that have used up their attempts. With
/// `pool_order::none`, it makes about `shares` sub-batches.
std::vector<ordered_sub_batch> cut_into_sub_batches(job& parent, pool_order order, std::size_t shares);

} // namespace weir::detail
