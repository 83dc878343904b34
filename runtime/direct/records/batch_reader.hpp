// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/records/aborted_filter.hpp>
#include <weir/runtime/direct/records/decompressor.hpp>
#include <weir/runtime/direct/records/record_cursor.hpp>

namespace weir::detail::direct {

/// The batches that one response has for a partition, as far as they are still to be read.
struct fetched_batches {
  std::string_view rest;    ///< From `scan_batches`.
  aborted_filter aborted{}; ///< Empty under `read_uncommitted`.
};

/// Turns record batches into blocks. It checks each batch's checksum, and leaves out control records and aborted ones.
/// It has at most one batch open, so only one is ever held unpacked.
class batch_reader {
public:
  /// `max_unpacked` is the value of receive.message.max.bytes.
  explicit batch_reader(std::size_t max_unpacked) : decompressor_{max_unpacked} {}

  /// Reads the first batch of `batches`, from `position` on, and moves `position` past what it has read. Returns true
  /// when the batch is done and taken off, and false if `into` has filled first. In that case, the next call must go on
  /// with the same batch, or follow `close`. After a failure, `into` and `position` are as they were before the call.
  expected<bool> read(fetched_batches& batches, offset& position, block_builder& into);

  /// Leaves the open batch, if there is one. It can be read again later, unless `has_spent_batch`.
  void close();

  [[nodiscard]] bool is_open() const { return cursor_.has_value(); }

  /// Whether the open batch has lost bytes that were fetched, so that they would not be in memory twice.
  [[nodiscard]] bool has_spent_batch() const {
    return cursor_ && is_large_ && (is_compressed_ || cursor_->has_released());
  }

private:
  expected<void> open(const batch_header& batch, aborted_filter& aborted, offset position);
  expected<bool> is_abort_marker(const batch_header& batch);

  decompressor decompressor_;
  std::optional<record_cursor> cursor_;

  // Of the open batch, as it was fetched:
  bool is_large_ = false;
  bool is_compressed_ = false;
};

} // namespace weir::detail::direct
