// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/detail/wire.hpp>
#include <weir/protocol/position.hpp>

#include <iterator>
#include <optional>
#include <string_view>

namespace weir {

/// A header whose name and value point into its record.
struct header_view {
  std::string_view name;                 ///< Several headers of a record may have the same name.
  std::optional<std::string_view> value; ///< Empty for a null value.
};

namespace detail {

/// Reads the headers that `pack_header` has written.
class header_iterator {
public:
  using value_type = header_view;
  using difference_type = std::ptrdiff_t;

  header_iterator() = default;
  explicit header_iterator(std::string_view packed) : rest_{packed} { ++*this; }

  header_view operator*() const { return {name_.value_or(""), value_}; }
  bool operator==(std::default_sentinel_t /*end*/) const { return !name_; }
  void operator++(int) { ++*this; }

  header_iterator& operator++() {
    if (!wire::get_sized(rest_, name_) || !wire::get_sized(rest_, value_))
      name_.reset();
    return *this;
  }

private:
  std::string_view rest_;
  std::optional<std::string_view> name_;
  std::optional<std::string_view> value_;
};

} // namespace detail

/// The headers of a `record_view`, as a range of `header_view`.
class header_range {
public:
  header_range() = default;

  /// Weir makes these ranges, from its packed form of a record's headers.
  explicit header_range(std::string_view packed) : packed_{packed} {}

  /// The first header, in the order in which the producer added them.
  [[nodiscard]] detail::header_iterator begin() const { return detail::header_iterator{packed_}; }

  /// The end of the range.
  [[nodiscard]] static std::default_sentinel_t end() { return {}; }

  /// Whether the record has no header.
  [[nodiscard]] bool empty() const { return packed_.empty(); }

private:
  std::string_view packed_;
};

/// A record as bytes, neither decoded nor copied. It points into its batch, and is valid until the function that was
/// given it returns, or the iterator that gave it advances.
struct record_view {
  std::optional<std::string_view> key;      ///< Empty for a null key.
  std::optional<std::string_view> value;    ///< Empty for a tombstone.
  std::string_view topic;                   ///< The topic that the record was read from.
  std::int32_t partition = 0;               ///< The partition that the record was read from.
  weir::offset offset;                      ///< The record's place in its partition.
  std::optional<weir::timestamp> timestamp; ///< Empty if Kafka has none for the record.
  header_range headers;                     ///< Each header is read when the iteration reaches it.
};

} // namespace weir
