// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/unpack_buffer.hpp>

#include <sys/mman.h>

#include <utility>

namespace weir::detail::direct {

namespace {

void advise_beyond_kept_size(std::span<char> pages, int advice) {
  if (pages.size() > unpack_buffer::kept_size)
    ::madvise(&pages[unpack_buffer::kept_size], pages.size() - unpack_buffer::kept_size, advice);
}

} // namespace

unpack_buffer::~unpack_buffer() {
  if (!pages_.empty())
    ::munmap(pages_.data(), pages_.size());
}

expected<void> unpack_buffer::begin() {
  size_ = 0;
  if (!pages_.empty())
    return {};
  auto* const start =
      ::mmap(nullptr, max_size_ + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (start == MAP_FAILED)
    return fail(errc::unreadable_data, "there is no address space to unpack a record batch into; lower "
                                       "receive.message.max.bytes, which is " +
                                           std::to_string(max_size_));
  pages_ = {static_cast<char*>(start), max_size_ + 1};
  // Each large batch takes these pages anew. Faults on small pages would cost several times as much as the codec.
  advise_beyond_kept_size(pages_, MADV_HUGEPAGE);
  return {};
}

expected<void> unpack_buffer::commit(std::size_t size) {
  if (size > max_size_ - size_)
    return too_large();
  size_ += size;
  may_be_large_ = may_be_large_ || size_ > kept_size;
  return {};
}

tl::unexpected<error> unpack_buffer::too_large() const {
  return fail(errc::unreadable_data, "a record batch unpacks to more than receive.message.max.bytes, which is " +
                                         std::to_string(max_size_) + "; raise it to read the batch");
}

void unpack_buffer::shrink() {
  size_ = 0;
  if (std::exchange(may_be_large_, false))
    advise_beyond_kept_size(pages_, MADV_DONTNEED);
}

} // namespace weir::detail::direct
