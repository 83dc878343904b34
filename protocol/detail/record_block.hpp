// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/record.hpp>

#include <bit>
#include <cstring>
#include <string_view>

namespace weir::detail {

/// A record as Kafka holds it. The views point into the buffer that it was read from.
struct raw_record {
  weir::offset offset;
  std::int64_t timestamp = -1;
  std::optional<std::string_view> key;
  std::optional<std::string_view> value;
  std::string_view headers; ///< As `pack_header` writes them.
};

void pack_header(std::string& packed, std::string_view name, std::optional<std::string_view> value);

/// Replaces `headers` with those in `packed`. Returns false if `packed` is damaged.
bool unpack_headers(std::string_view packed, std::vector<header>& headers);

/// Copies a record, for interceptors.
record<std::string, std::string> to_message(const raw_record& raw, std::string_view topic, std::int32_t partition);

/// The views point into `message` and `headers`.
raw_record to_raw(const record<std::string, std::string>& message, std::string& headers);

/// Records of one partition, in offset order, in one buffer. The buffer is also their wire form.
class record_block {
public:
  /// Stands before each record's key, value and headers. A size of -1 means null.
  struct [[gnu::packed]] head {
    std::int64_t offset;
    std::int64_t timestamp;
    std::int32_t key_size;
    std::int32_t value_size;
    std::int32_t headers_size;
  };

  record_block() = default;

  /// Takes `count` records that this process has packed, from the offset `first` to `last`.
  record_block(std::string packed, std::size_t count, offset first, offset last)
      : bytes_{std::move(packed)}, size_{count}, first_{first}, last_{last} {}

  /// Checks bytes from outside this process. Records that are derived from the same one share its offset.
  static expected<record_block> parse(std::string_view bytes, bool is_derived = false);

  /// Takes the first record off `rest`, which is a non-empty tail of some block's `bytes()`.
  [[gnu::always_inline]] static raw_record read(std::string_view& rest) {
    head next{};
    std::memcpy(&next, rest.data(), sizeof next);
    rest.remove_prefix(sizeof next);
    // Braces evaluate from left to right.
    return {{next.offset},
            next.timestamp,
            take(rest, next.key_size),
            take(rest, next.value_size),
            take(rest, next.headers_size).value_or(std::string_view{})};
  }

  void append(const raw_record& next);
  void append(const record_block& later);

  /// Keeps the first `count` records, and returns the others.
  record_block split_after(std::size_t count);

  /// Copies the records in `[from, to)`.
  [[nodiscard]] record_block slice(offset from, offset to) const;

  /// Copies the records for which `is_kept` is true. It is asked once for each, in order.
  template <class Predicate>
  [[nodiscard]] record_block filter(Predicate is_kept) const {
    record_block kept;
    for (auto rest = bytes(); !rest.empty();)
      if (const auto next = read(rest); is_kept(next))
        kept.append(next);
    kept.bytes_.shrink_to_fit();
    return kept;
  }

  /// Calls `visit` with each record.
  template <class Visitor>
  void for_each(Visitor visit) const {
    for (auto rest = bytes(); !rest.empty();)
      visit(read(rest));
  }

  /// How far a block reaches.
  struct reach {
    std::size_t bytes = 0;
    std::size_t records = 0;
    offset last;
  };

  [[nodiscard]] reach extent() const { return {bytes_.size(), size_, last_}; }

  /// Drops what has been appended since.
  void cut_to(reach earlier);

  /// Empties the block and keeps its buffer.
  void clear();

  /// Whether some records have the same offset, as derived ones may.
  [[nodiscard]] bool repeats_offsets() const;

  [[nodiscard]] bool empty() const { return size_ == 0; }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  [[nodiscard]] offset first() const { return first_; }
  [[nodiscard]] offset last() const { return last_; }

  /// The memory that holding this block takes, bookkeeping included.
  [[nodiscard]] std::size_t footprint() const { return bytes_.capacity() + 256; }

private:
  static_assert(std::endian::native == std::endian::little, "the packed form is little-endian");

  [[gnu::always_inline]] static std::optional<std::string_view> take(std::string_view& rest, std::int32_t size) {
    if (size < 0)
      return std::nullopt;
    const std::string_view taken{rest.begin(), rest.begin() + size};
    rest.remove_prefix(taken.size());
    return taken;
  }

  std::string bytes_;
  std::size_t size_ = 0;
  offset first_ = no_offset;
  offset last_ = no_offset;
};

} // namespace weir::detail
