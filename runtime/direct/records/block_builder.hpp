// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/record_block.hpp>

namespace weir::detail::direct {

/// Packs records into a buffer that stays in the cache, and gives them as a block with no spare capacity.
class block_builder {
public:
  block_builder(std::size_t max_records, std::size_t max_bytes) : max_records_{max_records}, max_bytes_{max_bytes} {}

  /// Returns false, and adds nothing, if the block is full. An empty block takes a record of any size.
  bool add(const record_block::head& fields, const char* key, const char* value, const char* headers) {
    const auto key_size = static_cast<std::size_t>(std::max(+fields.key_size, 0));
    const auto value_size = static_cast<std::size_t>(std::max(+fields.value_size, 0));
    const auto headers_size = static_cast<std::size_t>(fields.headers_size);
    const auto end = reach_.bytes + sizeof fields + key_size + value_size + headers_size;
    if (reach_.records == max_records_ || (end > max_bytes_ && reach_.records > 0))
      return false;
    if (end > buffer_.size()) [[unlikely]]
      grow_to(end);
    auto* out = buffer_.data() + reach_.bytes;
    std::memcpy(out, &fields, sizeof fields);
    out = std::copy_n(key, key_size, out + sizeof fields);
    out = std::copy_n(value, value_size, out);
    std::copy_n(headers, headers_size, out);
    reach_ = {end, reach_.records + 1, {fields.offset}};
    return true;
  }

  [[nodiscard]] record_block::reach extent() const { return reach_; }

  /// Drops what has been added since.
  void cut_to(record_block::reach earlier) { reach_ = earlier; }

  /// Gives the block, and begins the next.
  record_block finish();

private:
  void grow_to(std::size_t size);

  std::size_t max_records_;
  std::size_t max_bytes_;
  std::string buffer_;
  record_block::reach reach_;
};

} // namespace weir::detail::direct
