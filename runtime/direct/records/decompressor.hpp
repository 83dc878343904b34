// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <memory>

namespace weir::detail::direct {

/// Unpacks the records of one batch at a time, with contexts and a buffer that it reuses.
class decompressor {
public:
  /// `max_size` is the value of receive.message.max.bytes.
  explicit decompressor(std::size_t max_size);
  decompressor(const decompressor&) = delete;
  decompressor& operator=(const decompressor&) = delete;
  ~decompressor();

  /// `codec` is the number in the batch's attributes, and 0 gives `packed` itself. The result is valid until the next
  /// call. Damage, an unknown codec, and more than `max_size` bytes fail with `errc::unreadable_data`. Compressed bytes
  /// of more than `large_size` are lost; see `page_releaser`.
  expected<std::string_view> unpack(unsigned codec, std::string_view packed);

  /// The last result is no longer needed. Frees the memory that an unusually large batch has taken.
  void release();

private:
  struct state;
  std::unique_ptr<state> state_;
};

} // namespace weir::detail::direct
