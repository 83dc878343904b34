// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/avro/limits.hpp>
#include <weir/runtime/avro/refusal.hpp>

#include <bit>
#include <cstring>

/// Avro's binary encoding. Each function throws a `refusal`.
namespace weir::detail::avro {

static_assert(std::endian::native == std::endian::little, "Avro's numbers are copied as they are");

inline constexpr std::string_view invalid_payload = "it is not valid Avro";

template <class T>
T load(const void* from) {
  T value{};
  std::memcpy(&value, from, sizeof(T));
  return value;
}

template <class T>
void store(void* to, T value) {
  std::memcpy(to, &value, sizeof(T));
}

// NOLINTBEGIN(misc-no-recursion): this bounds the depth.
/// Holds one value to the limits, in reading and in writing alike, so that Weir writes nothing that it cannot read.
class value_limits {
public:
  /// Enters a record, an array or a map.
  void enter(std::size_t parts = 0) {
    if (++depth_ > max_value_depth) [[unlikely]]
      refuse_depth();
    add_parts(parts);
  }

  void leave() { --depth_; }

  void add_parts(std::uint64_t count) {
    if (count > max_parts - parts_) [[unlikely]]
      refuse_parts();
    parts_ += count;
  }

  void add_empty_item();

private:
  [[noreturn]] static void refuse_depth();
  [[noreturn]] static void refuse_parts();

  std::size_t depth_ = 0;
  std::size_t parts_ = 0;
  std::size_t empty_items_ = 0;
};

struct node;

/// Reads a payload from its start to its end.
class input {
public:
  explicit input(std::string_view bytes) : at_{bytes.data()}, end_{bytes.data() + bytes.size()} {}

  [[gnu::always_inline]] std::int64_t read_long() {
    const auto folded = read_varint();
    return static_cast<std::int64_t>(folded >> 1U ^ (0 - (folded & 1U)));
  }

  [[gnu::always_inline]] std::int32_t read_int() {
    const auto value = read_long();
    if (!std::in_range<std::int32_t>(value)) [[unlikely]]
      refuse_value("an int has more than 32 bits");
    return static_cast<std::int32_t>(value);
  }

  [[gnu::always_inline]] bool read_boolean() {
    const auto byte = read_fixed<std::uint8_t>();
    if (byte > 1) [[unlikely]]
      refuse_value("a boolean is neither 0 nor 1");
    return byte == 1;
  }

  template <class T>
  [[gnu::always_inline]] T read_fixed() {
    return load<T>(take(sizeof(T)).data());
  }

  /// A negative length becomes one that is too large.
  [[gnu::always_inline]] std::string_view read_bytes() { return take(static_cast<std::uint64_t>(read_long())); }

  [[gnu::always_inline]] std::string_view take(std::uint64_t size) {
    if (size > left()) [[unlikely]]
      refuse_value("the bytes end too early, or a length is wrong");
    return {std::exchange(at_, at_ + size), size};
  }

  /// Reads the index of a union's branch or of an enum's symbol.
  [[gnu::always_inline]] std::size_t read_index(std::size_t count) {
    const auto index = read_long();
    if (index < 0 || std::cmp_greater_equal(index, count)) [[unlikely]]
      refuse_index(index, count);
    return static_cast<std::size_t>(index);
  }

  /// Reads the bytes of a `bytes` or a `fixed`.
  std::string_view read_bytes_of(const node& type);

  /// Calls `read_item` with the index of each item of an array or entry of a map, and gives their number.
  template <class ReadItem>
  std::size_t read_blocks(const ReadItem& read_item) {
    limits.enter();
    std::size_t index = 0;
    while (const auto head = read_long()) {
      const auto count = head < 0 ? 0 - static_cast<std::uint64_t>(head) : static_cast<std::uint64_t>(head);
      const auto size = head < 0 ? read_long() : 0;
      limits.add_parts(count);
      const auto* const start = at_;
      for (const auto last = index + count; index < last; ++index) {
        const auto* const before = at_;
        read_item(index);
        if (at_ == before) [[unlikely]]
          limits.add_empty_item();
      }
      if (head < 0 && at_ - start != size)
        refuse_value("a block does not have the size that it states");
    }
    limits.leave();
    return index;
  }

  /// Checks a value and leaves it out.
  void skip(const node& type);

  /// Refuses bytes behind the value, since they show that it was written in another schema.
  void finish() const {
    if (at_ != end_) [[unlikely]]
      refuse_rest();
  }

  value_limits limits;

private:
  [[nodiscard]] std::size_t left() const { return static_cast<std::size_t>(end_ - at_); }

  [[gnu::always_inline]] std::uint64_t read_varint() {
    if (at_ != end_ && static_cast<unsigned char>(*at_) < 0x80) [[likely]]
      return static_cast<unsigned char>(*at_++);
    if (left() < 8)
      return read_varint_by_bytes();
    // Up to eight bytes are read as one word. The loop over them would mispredict its end.
    auto word = load<std::uint64_t>(at_);
    const auto stops = ~word & 0x8080808080808080U;
    if (stops == 0)
      return read_varint_by_bytes();
    at_ += std::countr_zero(stops) / 8 + 1;
    word &= stops ^ (stops - 1);
    word = (word & 0x007f007f007f007fU) | (word & 0x7f007f007f007f00U) >> 1U;
    word = (word & 0x00003fff00003fffU) | (word & 0x3fff00003fff0000U) >> 2U;
    return (word & 0x000000000fffffffU) | (word & 0x0fffffff00000000U) >> 4U;
  }

  std::uint64_t read_varint_by_bytes();
  [[noreturn]] static void refuse_index(std::int64_t index, std::size_t count);
  [[noreturn]] void refuse_rest() const;

  const char* at_;
  const char* end_;
};

/// Appends a payload to a string.
class output {
public:
  explicit output(std::string& out) : out_{&out}, start_{out.size()} {}

  void write_long(std::int64_t value);
  void write_index(std::size_t index) { write_long(static_cast<std::int64_t>(index)); }
  void write_raw(std::string_view bytes);
  void write_bytes(std::string_view bytes);

  /// Writes a `bytes`, or a `fixed`, whose size it checks.
  void write_bytes_of(const node& type, std::string_view bytes);

  /// Refuses a text that is not UTF-8, or no UUID where the type is one: other readers would fail on it.
  void write_string_of(const node& type, std::string_view text);

  template <class T>
  void write_fixed(T value) {
    write_raw({reinterpret_cast<const char*>(&value), sizeof(T)});
  }

  /// Writes an array or a map as one block. `write_all` calls `write_item` for each item.
  template <class WriteAll>
  void write_block(std::size_t count, const WriteAll& write_all) {
    limits.enter(count);
    if (count > 0)
      write_index(count);
    write_all();
    write_long(0);
    limits.leave();
  }

  template <class Write>
  void write_item(const Write& write) {
    const auto before = size();
    write();
    if (size() == before)
      limits.add_empty_item();
  }

  [[nodiscard]] std::size_t size() const { return out_->size() - start_; }
  void truncate(std::size_t kept) { out_->resize(start_ + kept); }

  /// Checks the size, and takes the length off if the whole schema is `bytes`.
  void finish(const node& root);

  value_limits limits;

private:
  std::string* out_;
  std::size_t start_;
};
// NOLINTEND(misc-no-recursion)

/// Checks the size, and gives the payload with its length in front, in `room`, if the whole schema is `bytes`.
std::string_view whole_payload(const node& root, std::string_view payload, std::string& room);

} // namespace weir::detail::avro
