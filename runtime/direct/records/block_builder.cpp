// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/block_builder.hpp>

#include <utility>

namespace weir::detail::direct {

bool block_builder::grow_to(std::size_t size) {
  if (size > max_bytes_ && reach_.records > 0)
    return false;
  buffer_.resize(std::max(size, std::min(2 * size, max_bytes_)));
  return true;
}

record_block block_builder::finish() {
  const auto [bytes, records, last] = std::exchange(reach_, {});
  // A record beyond the limit has a buffer of its own size, which need not be copied.
  auto packed = buffer_.size() > max_bytes_ ? std::exchange(buffer_, {}) : buffer_.substr(0, bytes);
  if (records == 0)
    return {};
  packed.resize(bytes);
  std::string_view rest = packed;
  const auto first = record_block::read(rest).offset;
  return {std::move(packed), records, first, last};
}

} // namespace weir::detail::direct
