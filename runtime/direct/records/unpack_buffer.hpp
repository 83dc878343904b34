// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <span>

namespace weir::detail::direct {

/// Takes what a codec unpacks. It reserves addresses for the whole limit, and only the pages that a codec writes take
/// memory. So no size is guessed or believed, nothing is moved, and each codec can unpack in place, in one call.
class unpack_buffer {
public:
  /// The memory that stays after `shrink`, at most.
  static constexpr std::size_t kept_size = std::size_t{8} << 20U;

  /// `max_size` is the value of receive.message.max.bytes.
  explicit unpack_buffer(std::size_t max_size) : max_size_{max_size} {}
  unpack_buffer(const unpack_buffer&) = delete;
  unpack_buffer& operator=(const unpack_buffer&) = delete;
  ~unpack_buffer();

  /// Empties the buffer for a batch. The first call reserves the addresses.
  expected<void> begin();

  /// Where the next bytes go. It reaches one byte past the limit, so that a codec can show that it has more.
  [[nodiscard]] std::span<char> room() const { return pages_.subspan(size_); }

  /// Takes the first `size` bytes of `room` as written. Fails past the limit.
  expected<void> commit(std::size_t size);

  /// The error for a batch that does not fit into `room`.
  [[nodiscard]] tl::unexpected<error> too_large() const;

  [[nodiscard]] std::string_view bytes() const { return {pages_.data(), size_}; }

  /// A codec has failed, so there is no telling how much of `room` it has written.
  void note_failure() { may_be_large_ = true; }

  /// Frees the memory beyond `kept_size`.
  void shrink();

private:
  std::size_t max_size_;
  std::span<char> pages_;
  std::size_t size_ = 0;
  bool may_be_large_ = false; ///< It saves the usual batch a system call.
};

} // namespace weir::detail::direct
