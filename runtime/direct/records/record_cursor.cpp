// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/records/record_cursor.hpp>

#include <weir/protocol/detail/wire.hpp>

#include <utility>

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
  std::int64_t varint() {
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
  std::int32_t sized(const char*& data) {
    auto size = varint();
    data = at;
    if (size < -1 || size > end - at)
      size = refuse();
    at += std::max<std::int64_t>(size, 0);
    return static_cast<std::int32_t>(size);
  }
};

std::optional<std::string_view> field_at(const char* data, std::int32_t size) {
  return size < 0 ? std::nullopt : std::optional{std::string_view{data, static_cast<std::size_t>(size)}};
}

/// Gives the rest of a record, which is `count` headers, to `take`. Returns false if they are damaged.
bool read_headers(field_reader in, std::int64_t count, const auto& take) {
  for (; count > 0 && !in.is_damaged; --count) {
    const char* name = nullptr;
    const char* value = nullptr;
    const auto name_size = in.sized(name);
    const auto value_size = in.sized(value);
    if (name_size < 0)
      return false;
    take(std::string_view{name, static_cast<std::size_t>(name_size)}, field_at(value, value_size));
  }
  return count == 0 && !in.is_damaged && in.at == in.end;
}

/// Adds a record without holding it twice. `headers` must have been checked. Returns false if `into` is full.
bool move_record(block_builder& into, page_releaser& pages, record_block::head fields, std::string_view key,
                 std::string_view value, field_reader headers, std::int64_t header_count) {
  const auto size = sizeof fields + key.size() + value.size() + static_cast<std::size_t>(fields.headers_size);
  return into.add_large({fields.offset}, size, [&](std::string& out) {
    wire::put(out, fields);
    pages.move_to(out, key);
    pages.move_to(out, value);
    read_headers(headers, header_count, [&](std::string_view name, std::optional<std::string_view> content) {
      for (const auto part : {std::optional{name}, content}) { // This is the form of `pack_header`.
        wire::put(out, wire::size_of(part));
        pages.move_to(out, part.value_or(""));
      }
    });
  });
}

tl::unexpected<error> damaged_record(const char* what) {
  return fail(errc::unreadable_data, std::string{"a record batch is damaged, though its checksum is right: "} + what);
}

/// Reads a zigzag varint of up to four bytes, which must be readable. Returns false for a longer one.
[[gnu::always_inline]] inline bool read_short(const char*& at, std::int32_t& value) {
  std::uint32_t bits = 0;
#pragma GCC unroll 4
  for (unsigned shift = 0; shift < 28; shift += 7) {
    const auto byte = static_cast<std::uint8_t>(*at++);
    bits |= (byte & 0x7fU) << shift;
    if (byte < 0x80) {
      value = static_cast<std::int32_t>((bits >> 1U) ^ (0 - (bits & 1U)));
      return true;
    }
  }
  return false;
}

} // namespace

record_cursor::record_cursor(const batch_header& batch, std::string_view records)
    : rest_{records}, pages_{records}, left_{batch.count()}, base_{batch.base()},
      last_delta_{batch.last_offset_delta()},
      base_timestamp_{batch.has_append_time() ? batch.max_timestamp() : batch.base_timestamp()},
      has_append_time_{batch.has_append_time()} {}

expected<void> record_cursor::decode(block_builder& into, offset from) {
  if (left_ < 0)
    return damaged_record("its count of records is negative");
  while (left_ > 0) {
    if (base_ + previous_delta_ + 1 >= from && headers_.empty())
      decode_usual(into);
    const auto has_room = left_ > 0 ? decode_one(into, from) : false;
    if (!has_room)
      return fail(has_room.error());
    if (!*has_room)
      break;
  }
  if (left_ == 0 && !rest_.empty())
    return damaged_record("it has more records than it claims");
  return {};
}

/// Takes the records that have no headers and only short numbers, in less than half the time of `decode_one`. It stops
/// before any other, and judges nothing: whatever is unusual or damaged is left to `decode_one`.
void record_cursor::decode_usual(block_builder& into) {
  // The loop works on locals, since the bytes that it writes could alias any member.
  constexpr std::int64_t longest_delta = 1 << 28;
  if (base_timestamp_ < INT64_MIN + longest_delta || base_timestamp_ > INT64_MAX - longest_delta)
    return;
  constexpr std::ptrdiff_t slack = 24; // The numbers are read before their place is checked, at most this far ahead.
  const auto* at = rest_.data();
  const auto* const end = at + rest_.size();
  const auto base = base_.value;
  const auto base_timestamp = base_timestamp_;
  const std::int64_t time_mask = has_append_time_ ? 0 : -1;
  const auto last_delta = last_delta_;
  auto left = left_;
  auto previous_delta = previous_delta_;
  for (block_builder::appender block{into}; left > 0 && end - at > slack; --left) {
    const auto* field = at;
    std::int32_t length = 0;
    std::int32_t time_delta = 0;
    std::int32_t delta = 0;
    std::int32_t key_size = 0;
    std::int32_t value_size = 0;
    if (!read_short(field, length) || static_cast<std::uint32_t>(length) > large_size || length > end - field - slack)
      break;
    const auto* const next = field++ + length;
    if (!read_short(field, time_delta) || !read_short(field, delta) || !read_short(field, key_size) ||
        delta <= previous_delta || delta > last_delta || key_size < -1 || key_size >= next - field)
      break;
    const auto* const key = std::exchange(field, field + std::max(key_size, 0));
    if (!read_short(field, value_size) || value_size < -1 || std::max(value_size, 0) != next - field - 1 ||
        *(next - 1) != 0 ||
        !block.add({base + delta, base_timestamp + (time_delta & time_mask), key_size, value_size, 0}, key, field,
                   nullptr))
      break;
    previous_delta = delta;
    at = next;
  }
  rest_ = {at, end};
  left_ = left;
  previous_delta_ = previous_delta;
}

/// Returns false, and leaves the record, if `into` is full.
expected<bool> record_cursor::decode_one(block_builder& into, offset from) {
  field_reader batch{rest_.data(), rest_.data() + rest_.size()};
  const char* body = nullptr;
  if (batch.sized(body) < 1)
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
  if (in.is_damaged)
    return damaged_record("a field reaches beyond its record");
  if (delta <= previous_delta_ || delta > last_delta_)
    return damaged_record("the offset of a record is out of order");
  if (!has_append_time_ && __builtin_add_overflow(time, time_delta, &time))
    return damaged_record("the timestamp of a record is out of range");
  if (header_count > max_headers)
    return fail(errc::unreadable_data, "a record has more than 100,000 headers");
  const bool is_large = std::cmp_greater(batch.at - body, large_size);
  std::size_t headers_size = 0;
  headers_.clear();
  const auto take_header = [&](std::string_view name, std::optional<std::string_view> content) {
    headers_size += 2 * sizeof(std::int32_t) + name.size() + content.value_or("").size();
    if (!is_large)
      pack_header(headers_, name, content);
  };
  if (!read_headers(in, header_count, take_header) || headers_size > INT32_MAX)
    return damaged_record("the headers of a record do not fill it exactly");
  const record_block::head fields{(base_ + delta).value, time, key_size, value_size,
                                  static_cast<std::int32_t>(headers_size)};
  if (base_ + delta >= from) {
    const bool is_added = is_large ? move_record(into, pages_, fields, field_at(key, key_size).value_or(""),
                                                 field_at(value, value_size).value_or(""), in, header_count)
                                   : block_builder::appender{into}.add(fields, key, value, headers_.data());
    if (!is_added)
      return false;
  }
  rest_ = {batch.at, batch.end};
  previous_delta_ = delta;
  --left_;
  return true;
}

} // namespace weir::detail::direct
