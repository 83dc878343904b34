// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/record_block.hpp>

#include <weir/protocol/detail/wire.hpp>

#include <algorithm>
#include <limits>
#include <utility>

namespace weir::detail {

void pack_header(std::string& packed, std::string_view name, std::optional<std::string_view> value) {
  wire::put_sized(packed, name);
  wire::put_sized(packed, value);
}

bool unpack_headers(std::string_view packed, std::vector<header>& headers) {
  headers.clear();
  while (!packed.empty()) {
    std::optional<std::string_view> name;
    std::optional<std::string_view> value;
    if (!wire::get_sized(packed, name) || !name || !wire::get_sized(packed, value))
      return false;
    headers.push_back({std::string{*name}, std::optional<std::string>{value}});
  }
  return true;
}

record<std::string, std::string> to_message(const raw_record& raw, std::string_view topic, std::int32_t partition) {
  record<std::string, std::string> message{std::optional<std::string>{raw.key},
                                           std::optional<std::string>{raw.value},
                                           std::string{topic},
                                           partition,
                                           raw.offset,
                                           {},
                                           {}};
  if (raw.timestamp != -1)
    message.timestamp.emplace(std::chrono::milliseconds{raw.timestamp});
  unpack_headers(raw.headers, message.headers);
  return message;
}

raw_record to_raw(const record<std::string, std::string>& message, std::string& headers) {
  headers.clear();
  for (const auto& next : message.headers)
    pack_header(headers, next.name, next.value);
  return {message.offset, message.timestamp ? message.timestamp->time_since_epoch().count() : -1, message.key,
          message.value, headers};
}

expected<record_block> record_block::parse(std::string_view bytes, bool is_derived) {
  record_block block;
  block.bytes_ = bytes;
  std::vector<header> headers;
  const auto damaged = [&block](const char* what) {
    return fail(errc::unreadable_data, "record " + std::to_string(block.size()) + " of a batch " + what);
  };
  while (!bytes.empty()) {
    head next{};
    auto body = bytes;
    if (!wire::get(body, next) || next.key_size < -1 || next.value_size < -1 || next.headers_size < 0)
      return damaged("has a damaged head");
    const auto length = [](std::int64_t size) { return std::max<std::int64_t>(size, 0); };
    if (length(next.key_size) + length(next.value_size) + next.headers_size > std::ssize(body))
      return damaged("is cut short");
    const auto parsed = read(bytes);
    if (parsed.offset < std::max(block.last() + (is_derived ? 0 : 1), offset{0}) ||
        parsed.offset.value == std::numeric_limits<std::int64_t>::max())
      return damaged("is out of order");
    if (!parsed.headers.empty() && !unpack_headers(parsed.headers, headers))
      return damaged("has damaged headers");
    block.first_ = block.size_++ == 0 ? parsed.offset : block.first_;
    block.last_ = parsed.offset;
  }
  return block;
}

void record_block::append(const raw_record& next) {
  const head fields{next.offset.value, next.timestamp, wire::size_of(next.key), wire::size_of(next.value),
                    wire::size_of(next.headers)};
  const auto key = next.key.value_or("");
  const auto value = next.value.value_or("");
  const auto start = bytes_.size();
  bytes_.resize(start + sizeof fields + key.size() + value.size() + next.headers.size());
  auto* out = &bytes_[start];
  std::memcpy(out, &fields, sizeof fields);
  out += sizeof fields;
  for (const auto part : {key, value, next.headers})
    out += part.copy(out, part.size());
  if (size_++ == 0)
    first_ = next.offset;
  last_ = next.offset;
}

void record_block::append(const record_block& later) {
  if (later.empty())
    return;
  if (empty())
    first_ = later.first_;
  bytes_ += later.bytes_;
  size_ += later.size_;
  last_ = later.last_;
}

record_block record_block::split_after(std::size_t count) {
  if (count >= size_)
    return {};
  auto rest = bytes();
  for (std::size_t i = 0; i < count; ++i)
    read(rest);
  const auto cut = read(rest).offset;
  auto tail = slice(cut, last_ + 1);
  *this = slice(first_, cut);
  return tail;
}

record_block record_block::slice(offset from, offset to) const {
  return filter([from, to](const raw_record& next) { return next.offset >= from && next.offset < to; });
}

bool record_block::repeats_offsets() const {
  auto last = no_offset;
  for (auto rest = bytes(); !rest.empty();)
    if (const auto next = read(rest).offset; std::exchange(last, next) == next)
      return true;
  return false;
}

void record_block::cut_to(reach earlier) {
  bytes_.resize(earlier.bytes);
  size_ = earlier.records;
  last_ = earlier.last;
  first_ = empty() ? no_offset : first_;
}

void record_block::clear() {
  bytes_.clear();
  size_ = 0;
  first_ = last_ = no_offset;
}

} // namespace weir::detail
