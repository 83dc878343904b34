// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/avro/wire.hpp>

#include <weir/protocol/text.hpp>
#include <weir/runtime/avro/logical_text.hpp>
#include <weir/runtime/avro/node.hpp>

#include <utf8cpp/utf8.h>

namespace weir::detail::avro {

namespace {

constexpr std::size_t max_varint_bytes = 10;

bool is_ascii(std::string_view text) {
  std::uint64_t all = 0;
  for (; text.size() >= sizeof(all); text.remove_prefix(sizeof(all)))
    all |= load<std::uint64_t>(text.data());
  for (const auto byte : text)
    all |= static_cast<unsigned char>(byte);
  return (all & 0x8080808080808080U) == 0;
}

[[noreturn]] void refuse_payload_size() {
  refuse_value("it is longer than " + format_size(max_payload_bytes));
}

} // namespace

void value_limits::add_empty_item() {
  if (++empty_items_ > max_empty_items)
    refuse_value("it has more than " + std::to_string(max_empty_items) + " items that take no bytes");
}

void value_limits::refuse_depth() {
  refuse_value("it is nested more than " + std::to_string(max_value_depth) + " levels deep");
}

void value_limits::refuse_parts() {
  refuse_value("it has more than " + std::to_string(max_parts) + " fields and items");
}

std::string_view input::read_bytes_of(const node& type) {
  return type.kind == type::fixed ? take(type.size) : read_bytes();
}

// NOLINTBEGIN(misc-no-recursion): `value_limits` bounds it.
void input::skip(const node& type) {
  switch (type.kind) {
    case type::null:
      break;
    case type::boolean:
      read_boolean();
      break;
    case type::int32:
      read_int();
      break;
    case type::int64:
      read_long();
      break;
    case type::float32:
      take(sizeof(float));
      break;
    case type::float64:
      take(sizeof(double));
      break;
    case type::bytes:
    case type::string:
    case type::fixed:
      read_bytes_of(type);
      break;
    case type::enumeration:
      read_index(type.symbols.size());
      break;
    case type::choice:
      skip(*type.branches[read_index(type.branches.size())]);
      break;
    case type::record:
      limits.enter(type.fields.size());
      for (const auto& next : type.fields)
        in_field(next.name, [&] { skip(*next.type); });
      limits.leave();
      break;
    case type::array:
    case type::map:
      read_blocks([&](std::size_t /*index*/) {
        if (type.kind == type::map)
          read_bytes();
        skip(*type.items);
      });
      break;
  }
}
// NOLINTEND(misc-no-recursion)

std::uint64_t input::read_varint_by_bytes() {
  std::uint64_t value = 0;
  for (unsigned shift = 0;; shift += 7) {
    const std::uint64_t byte = read_fixed<std::uint8_t>();
    if (shift == 63 && byte > 1)
      refuse_value("a number has more than 64 bits");
    value |= (byte & 0x7fU) << shift;
    if (byte < 0x80)
      return value;
  }
}

void input::refuse_index(std::int64_t index, std::size_t count) {
  refuse_value("it has the index " + std::to_string(index) + ", but its union or enum has " + std::to_string(count) +
               " members");
}

void input::refuse_rest() const {
  refuse_value("it has " + std::to_string(left()) + " more byte(s) after its value");
}

void output::write_long(std::int64_t value) {
  auto folded = static_cast<std::uint64_t>(value) << 1U ^ (value < 0 ? UINT64_MAX : 0);
  for (; folded >= 0x80; folded >>= 7U)
    out_->push_back(static_cast<char>(folded | 0x80U));
  out_->push_back(static_cast<char>(folded));
}

void output::write_raw(std::string_view bytes) {
  if (size() + bytes.size() > max_payload_bytes + max_varint_bytes) // `finish` may yet take a length off.
    refuse_payload_size();
  out_->append(bytes);
}

void output::write_bytes(std::string_view bytes) {
  write_index(bytes.size());
  write_raw(bytes);
}

void output::write_bytes_of(const node& type, std::string_view bytes) {
  if (type.kind != type::fixed)
    write_index(bytes.size());
  else if (bytes.size() != type.size)
    refuse_value("it has " + std::to_string(bytes.size()) + " bytes, but its type is " + to_string(type));
  write_raw(bytes);
}

void output::write_string_of(const node& type, std::string_view text) {
  if (!is_ascii(text) && !utf8::is_valid(text))
    refuse_value("a string is not UTF-8");
  if (type.meaning == logical::uuid && !is_uuid(text))
    refuse_value("it must be a UUID, such as 123e4567-e89b-12d3-a456-426614174000");
  write_bytes(text);
}

void output::finish(const node& root) {
  if (root.kind == type::bytes)
    out_->erase(start_, size() - input{std::string_view{*out_}.substr(start_)}.read_bytes().size());
  if (size() > max_payload_bytes)
    refuse_payload_size();
}

std::string_view whole_payload(const node& root, std::string_view payload, std::string& room) {
  if (payload.size() > max_payload_bytes)
    refuse_payload_size();
  if (root.kind != type::bytes)
    return payload;
  output{room}.write_bytes(payload);
  return room;
}

} // namespace weir::detail::avro
