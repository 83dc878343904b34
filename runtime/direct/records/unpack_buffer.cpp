// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/unpack_buffer.hpp>

#include <algorithm>

namespace weir::detail::direct {

expected<void> unpack_buffer::reserve(std::size_t size) {
  const auto needed = size_ + std::min(size, allowance() + 1);
  if (data_ && needed <= capacity_)
    return {};
  // Above 32 MiB, glibc's realloc moves pages and copies nothing. The steps are long in order to get there at once.
  const auto step = needed <= kept_size ? kept_size : 8 * std::max(capacity_, kept_size);
  if (!reallocate(std::min(std::max(needed, step), max_size_ + 1)))
    return fail(errc::unreadable_data, "there is no memory to unpack a record batch into " + std::to_string(needed) +
                                           " bytes, which receive.message.max.bytes allows");
  return {};
}

expected<void> unpack_buffer::commit(std::size_t size) {
  if (size > allowance())
    return too_large();
  size_ += size;
  return {};
}

tl::unexpected<error> unpack_buffer::too_large() const {
  return fail(errc::unreadable_data, "a record batch unpacks to more than receive.message.max.bytes, which is " +
                                         std::to_string(max_size_) + "; raise it to read the batch");
}

void unpack_buffer::shrink() {
  clear();
  if (capacity_ > kept_size)
    reallocate(kept_size);
}

bool unpack_buffer::reallocate(std::size_t capacity) {
  auto* const old = data_.release();
  auto* const moved = static_cast<char*>(std::realloc(old, capacity));
  if (moved == nullptr) {
    data_.reset(old);
    return false;
  }
  data_.reset(moved);
  capacity_ = capacity;
  return true;
}

} // namespace weir::detail::direct
