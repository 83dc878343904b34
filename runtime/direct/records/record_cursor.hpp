// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/records/batch_header.hpp>
#include <weir/runtime/direct/records/block_builder.hpp>
#include <weir/runtime/direct/records/page_releaser.hpp>

namespace weir::detail::direct {

/// Decodes the records of one batch, and can stop between any two. It trusts none of their bytes.
class record_cursor {
public:
  static constexpr std::int64_t max_headers = 100'000;

  /// `records` are the batch's records after decompression. They must outlive the cursor. A record of more than
  /// `large_size` is moved out of them, which loses its bytes and those before it.
  record_cursor(const batch_header& batch, std::string_view records);

  /// Adds the records at or after `from` until `into` is full. Fails with `errc::unreadable_data`.
  expected<void> decode(block_builder& into, offset from);

  [[nodiscard]] bool is_done() const { return left_ == 0; }

  /// Whether some of `records` is lost.
  [[nodiscard]] bool has_released() const { return pages_.has_released(); }

private:
  void decode_usual(block_builder& into);
  expected<bool> decode_one(block_builder& into, offset from);

  std::string_view rest_;
  page_releaser pages_;
  std::int32_t left_;
  offset base_;
  std::int32_t last_delta_;
  std::int64_t previous_delta_ = -1;
  std::int64_t base_timestamp_;
  bool has_append_time_;
  std::string headers_; ///< Of the last record that `decode_one` has read.
};

} // namespace weir::detail::direct
