// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/position.hpp>
#include <weir/runtime/direct/messages/big_endian.hpp>

#include <string_view>

namespace weir::detail::direct {

/// A view of a record batch in format 2, for reading its header.
class batch_header {
public:
  static constexpr std::size_t size = 61;
  static constexpr std::size_t length_end = 12; ///< The length counts the bytes from here on.
  static constexpr std::size_t magic_at = 16;   ///< All formats have their number here.

  /// The caller has checked that the bytes of each field that it reads are there.
  explicit batch_header(const char* start) : start_{start} {}

  // The checksum does not cover these.
  [[nodiscard]] offset base() const { return {field<std::int64_t>(0)}; }
  [[nodiscard]] std::int32_t length() const { return field<std::int32_t>(8); }
  [[nodiscard]] std::int32_t leader_epoch() const { return field<std::int32_t>(12); }
  [[nodiscard]] int magic() const { return field<std::uint8_t>(magic_at); }
  [[nodiscard]] std::uint32_t checksum() const { return field<std::uint32_t>(17); }

  [[nodiscard]] unsigned codec() const { return attributes() & 7U; }
  [[nodiscard]] bool has_append_time() const { return (attributes() & 8U) != 0; }
  [[nodiscard]] bool is_transactional() const { return (attributes() & 16U) != 0; }
  [[nodiscard]] bool is_control() const { return (attributes() & 32U) != 0; }
  [[nodiscard]] std::int32_t last_offset_delta() const { return field<std::int32_t>(23); }
  [[nodiscard]] std::int64_t base_timestamp() const { return field<std::int64_t>(27); }
  [[nodiscard]] std::int64_t max_timestamp() const { return field<std::int64_t>(35); }
  [[nodiscard]] std::int64_t producer() const { return field<std::int64_t>(43); }
  [[nodiscard]] std::int32_t count() const { return field<std::int32_t>(57); }

  /// The offset after the batch, whatever compaction has removed from it.
  [[nodiscard]] offset next() const { return base() + last_offset_delta() + 1; }

  [[nodiscard]] std::string_view whole() const { return {start_, length_end + static_cast<std::size_t>(length())}; }
  [[nodiscard]] std::string_view checked_bytes() const { return whole().substr(attributes_at); }
  [[nodiscard]] std::string_view records() const { return whole().substr(size); }

private:
  static constexpr std::size_t attributes_at = 21;

  template <class Integer>
  [[nodiscard]] Integer field(std::size_t at) const {
    return load_big_endian<Integer>(start_ + at);
  }

  [[nodiscard]] unsigned attributes() const { return field<std::uint16_t>(attributes_at); }

  const char* start_;
};

} // namespace weir::detail::direct
