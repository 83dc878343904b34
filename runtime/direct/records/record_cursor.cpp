// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/record_cursor.hpp>

namespace weir::detail::direct {

namespace {

/// Reads the fields of a record. After the first fault, it stands at its end.
struct field_reader {
  const char* at;
  const char* end;
  bool is_damaged = false;

  std::int64_t refuse() {
    is_damaged = true;
    at = end;
    return 0;
  }

  /// Reads a zigzag varint of at most `MaxBytes` bytes.
  template <unsigned MaxBytes = 5>
  [[gnu::always_inline]] std::int64_t varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 7 * MaxBytes && at != end; shift += 7) {
      const auto byte = static_cast<std::uint8_t>(*at++);
      value |= std::uint64_t{byte & 0x7fU} << shift;
      if (byte < 0x80)
        return static_cast<std::int64_t>((value >> 1U) ^ (0 - (value & 1U)));
    }
    return refuse();
  }

  /// Reads a length, which is -1 for null, and passes over that many bytes. `data` is where they begin.
  [[gnu::always_inline]] std::int32_t sized(const char*& data) {
    auto size = varint();
    data = at;
    if (size < -1 || size > end - at) [[unlikely]]
      size = refuse();
    at += std::max<std::int64_t>(size, 0);
    return static_cast<std::int32_t>(size);
  }
};

/// Puts the rest of a record, which is `count` headers, into Weir's form. Returns false if they are damaged.
bool repack_headers(field_reader in, std::int64_t count, std::string& packed) {
  packed.clear();
  for (; count > 0 && count <= record_cursor::max_headers && !in.is_damaged; --count) {
    const char* name = nullptr;
    const char* value = nullptr;
    const auto name_size = in.sized(name);
    const auto value_size = in.sized(value);
    if (name_size < 0)
      return false;
    pack_header(packed, {name, static_cast<std::size_t>(name_size)},
                value_size < 0 ? std::nullopt
                               : std::optional{std::string_view{value, static_cast<std::size_t>(value_size)}});
  }
  return count == 0 && !in.is_damaged && in.at == in.end && packed.size() <= INT32_MAX;
}

tl::unexpected<error> damaged_record(const char* what) {
  return fail(errc::unreadable_data, std::string{"a record batch is damaged, though its checksum is right: "} + what);
}

tl::unexpected<error> refuse_headers(std::int64_t count) {
  if (count > record_cursor::max_headers)
    return fail(errc::unreadable_data, "a record has more than 100,000 headers");
  return damaged_record("the headers of a record do not fill it exactly");
}

} // namespace

record_cursor::record_cursor(const batch_header& batch, std::string_view records)
    : rest_{records}, left_{batch.count()}, base_{batch.base()}, last_delta_{batch.last_offset_delta()},
      base_timestamp_{batch.has_append_time() ? batch.max_timestamp() : batch.base_timestamp()},
      has_append_time_{batch.has_append_time()} {}

expected<void> record_cursor::decode(block_builder& into, offset from) {
  if (left_ < 0)
    return damaged_record("its count of records is negative");
  // The loop works on locals, since the bytes that it writes could alias any member.
  field_reader batch{rest_.data(), rest_.data() + rest_.size()};
  auto left = left_;
  auto previous_delta = previous_delta_;
  for (; left > 0; --left) {
    const auto* const start = batch.at;
    const char* body = nullptr;
    if (batch.sized(body) < 1) [[unlikely]]
      return damaged_record("it has fewer records than it claims, or a record with a wrong length");
    field_reader in{body + 1, batch.at}; // The first byte holds attributes, of which none is defined.
    const auto time_delta = in.varint<10>();
    const auto delta = in.varint();
    const char* key = nullptr;
    const char* value = nullptr;
    const auto key_size = in.sized(key);
    const auto value_size = in.sized(value);
    const auto header_count = in.varint();
    auto time = base_timestamp_;
    if (in.is_damaged) [[unlikely]]
      return damaged_record("a field reaches beyond its record");
    if (delta <= previous_delta || delta > last_delta_) [[unlikely]]
      return damaged_record("the offset of a record is out of order");
    if (!has_append_time_ && __builtin_add_overflow(time, time_delta, &time)) [[unlikely]]
      return damaged_record("the timestamp of a record is out of range");
    const bool has_headers = header_count != 0 || in.at != in.end;
    if (has_headers && !repack_headers(in, header_count, headers_))
      return refuse_headers(header_count);
    const auto headers_size = has_headers ? static_cast<std::int32_t>(headers_.size()) : 0;
    const auto at = base_ + delta;
    if (at >= from && !into.add({at.value, time, key_size, value_size, headers_size}, key, value, headers_.data())) {
      batch.at = start;
      break;
    }
    previous_delta = delta;
  }
  rest_ = {batch.at, batch.end};
  left_ = left;
  previous_delta_ = previous_delta;
  if (left == 0 && !rest_.empty())
    return damaged_record("it has more records than it claims");
  return {};
}

} // namespace weir::detail::direct
