// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/pool_options.hpp>
#include <weir/runtime/pool/work_request.hpp>
#include <weir/runtime/pool/worker_set.hpp>

namespace weir::detail {

struct pool_partition;

/// A batch inside a pool. Its sub-batches have the records.
struct job {
  std::uint64_t id = 0;
  packed_batch batch;
  pool_partition* partition = nullptr;
  std::size_t open = 0; ///< The number of its unfinished sub-batches.
  /// Each record stands for one of the poller's, and no other receiver has that. So the pool may report it alone.
  bool owns_records = false;
  std::vector<std::pair<std::uint32_t, record_block>> results{}; ///< Output, by its input record's index.

  /// Takes the output, in the order of the input records.
  record_block take_output();
};

/// What has become of the earlier attempts at a record.
struct attempt_history {
  std::int64_t tries = 0;    ///< The failures that the handler is told of.
  std::int64_t attempts = 0; ///< Those of them that count towards `max_attempts`.
  std::int64_t backoffs = 0;
  instant failing_since = never;
  std::optional<node_id> failed_on{}; ///< Where the last one failed.
  std::vector<node_id> tried_on{};    ///< Each node on which one has failed.
  /// What that failure added to `tries` and `attempts`, which is taken back if its node turns out to be at fault.
  std::pair<std::int64_t, std::int64_t> last_charge{};
};

/// Records of one job that are handled in order. Finished ones leave it at its front.
class sub_batch {
public:
  /// `indexes` has each record's index in the batch. It is empty in a pool without output.
  sub_batch(job& owner, std::shared_ptr<const record_block> records, std::vector<std::uint32_t> indexes)
      : parent{&owner}, records_{std::move(records)}, rest_{records_->bytes()}, indexes_{std::move(indexes)} {}

  [[nodiscard]] std::size_t size() const { return records_->size() - passed_; }
  [[nodiscard]] raw_record front() const;
  [[nodiscard]] offset first() const { return front().offset; }

  /// Gives the first records, up to `count`.
  [[nodiscard]] std::shared_ptr<const record_block> head(std::size_t count) const;
  void advance(std::size_t count);

  /// Moves the first `count` records, which must not be all, into a sub-batch of their own.
  sub_batch split_off(std::size_t count);

  /// Gives the job what a worker has derived from the first `count` records.
  void keep_output(const record_block& derived, std::size_t count) const;

  job* parent;
  attempt_history history{}; ///< Of the first record.
  std::int64_t losses = 0;   ///< Workers that were lost while they had these records.

private:
  std::shared_ptr<const record_block> records_;
  std::string_view rest_;
  std::size_t passed_ = 0;
  std::vector<std::uint32_t> indexes_;
};

/// A sub-batch, and the key that orders it within its partition. Without a key, its records have no order.
using ordered_sub_batch = std::pair<std::optional<std::string_view>, sub_batch>;

/// Splits a batch by what must stay in order, and leaves out the records that have used up their attempts.
std::vector<ordered_sub_batch> cut_into_sub_batches(job& parent, pool_order order, bool has_output);

} // namespace weir::detail
