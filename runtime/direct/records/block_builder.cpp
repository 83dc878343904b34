// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/block_builder.hpp>

#include <utility>

namespace weir::detail::direct {

bool block_builder::grow(std::size_t used, std::size_t size) {
  if (size > max_bytes_ && used > 0)
    return false;
  std::string larger(std::max(size, std::min(2 * size, max_bytes_)), '\0');
  buffer_.copy(larger.data(), used);
  buffer_ = std::move(larger);
  return true;
}

bool block_builder::add_large(offset at, std::size_t size, const std::function<void(std::string&)>& append) {
  if (reach_.records == max_records_ || (reach_.bytes + size > max_bytes_ && reach_.bytes > 0))
    return false;
  std::string larger;
  larger.reserve(reach_.bytes + size);
  append(larger.append(buffer_, 0, reach_.bytes));
  buffer_ = std::move(larger);
  reach_ = {buffer_.size(), reach_.records + 1, at};
  return true;
}

record_block block_builder::finish() {
  const auto [bytes, records, last] = std::exchange(reach_, {});
  // A record beyond the limit has a buffer of its own size, which need not be copied.
  auto packed = bytes == buffer_.size() && bytes > max_bytes_ ? std::exchange(buffer_, {}) : buffer_.substr(0, bytes);
  if (buffer_.size() > max_bytes_) // Such a record has been dropped again.
    std::string{}.swap(buffer_);
  if (records == 0)
    return {};
  std::string_view rest = packed;
  const auto first = record_block::read(rest).offset;
  return {std::move(packed), records, first, last};
}

} // namespace weir::detail::direct
