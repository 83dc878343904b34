// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <cstdlib>
#include <memory>
#include <span>

namespace weir::detail::direct {

/// Takes what a codec unpacks. It writes to no page itself, so its spare capacity takes no memory.
class unpack_buffer {
public:
  /// The capacity at first, and after `shrink`.
  static constexpr std::size_t kept_size = std::size_t{8} << 20U;

  /// `max_size` is the value of receive.message.max.bytes.
  explicit unpack_buffer(std::size_t max_size) : max_size_{max_size} {}

  /// Makes `room` at least `size` bytes long, or else as long as the limit allows. It may move the bytes.
  expected<void> reserve(std::size_t size);

  /// Where the next bytes go. It may reach one byte past the limit, so that a codec can show that it has more.
  [[nodiscard]] std::span<char> room() const { return {data_.get() + size_, capacity_ - size_}; }

  /// Takes the first `size` bytes of `room` as written. Fails past the limit.
  expected<void> commit(std::size_t size);

  /// How many more bytes the limit allows.
  [[nodiscard]] std::size_t allowance() const { return max_size_ - size_; }

  /// The error for a batch that goes past the limit.
  [[nodiscard]] tl::unexpected<error> too_large() const;

  [[nodiscard]] std::string_view bytes() const { return {data_.get(), size_}; }

  void clear() { size_ = 0; }

  /// Clears the buffer, and frees what lies beyond `kept_size`.
  void shrink();

private:
  bool reallocate(std::size_t capacity);

  std::size_t max_size_;
  std::unique_ptr<char, decltype(&std::free)> data_{nullptr, std::free};
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

} // namespace weir::detail::direct
