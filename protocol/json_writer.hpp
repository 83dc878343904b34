// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/record.hpp>
#include <weir/protocol/record_view.hpp>

#include <array>
#include <concepts>
#include <functional>
#include <span>
#include <string_view>
#include <utility>
#include <variant>

namespace weir {

/// Appends a blob as base64.
void append_text(std::string& out, const blob& value);
/// Appends a number in decimal.
void append_text(std::string& out, std::int64_t value);
/// Appends a number in decimal.
void append_text(std::string& out, std::uint64_t value);
/// Appends a number in the shortest form that reads back exactly.
void append_text(std::string& out, float value);
/// Appends a number in the shortest form that reads back exactly.
void append_text(std::string& out, double value);

/// Appends an integer of any other type in decimal.
template <std::integral T>
void append_text(std::string& out, T value) {
  append_text(out, std::conditional_t<std::is_signed_v<T>, std::int64_t, std::uint64_t>{value});
}

/// Writes records as JSON objects that are valid, and safe on a terminal, whatever bytes they hold.
class json_writer {
public:
  /// Maps field names (`topic`, `partition`, `offset`, `messageTimestamp`, `key`, `message`, `headers`) to new ones.
  using renames = std::map<std::string, std::string>;

  /// Makes a writer. Refuses an unknown field, an empty name, and two fields of one name.
  static expected<json_writer> make(const renames& names = {});

  /// Appends one object, with no line end. Keys and values are of built-in types, or variants of them.
  /// A part that is not UTF-8 is there once more, in base64, inside a field `exact`.
  template <class Key, class Value>
  void append(std::string& out, const record<Key, Value>& source) {
    put_record(out, source, source.key, source.value);
  }

  /// Appends the same object in pieces, for a record that is too large to copy. `key` and `value` stand for those of
  /// `source`, and may also be a `std::string_view` or a `std::span<const std::byte>`. After each piece, `drain` may
  /// take the text out of `out`.
  template <class Key, class Value>
  void append(std::string& out, const record_view& source, const std::optional<Key>& key,
              const std::optional<Value>& value, std::function<void()> drain) {
    auto in_pieces = *this;
    in_pieces.drain_ = std::move(drain);
    in_pieces.put_record(out, source, key, value);
    replaced_ = in_pieces.replaced_;
  }

  /// Makes the keys or values that are strings count as JSON texts, which are written as they are. The caller vouches
  /// that they are valid, and safe on a terminal.
  void embed_json(bool keys, bool values) { embeds_ = {keys, values}; }

  /// Whether some string was not UTF-8, so that bytes of it became U+FFFD.
  [[nodiscard]] bool has_replaced_bytes() const { return replaced_ > 0; }

private:
  json_writer() = default;

  void put(std::string& out, std::string_view text);
  void put(std::string& out, const std::vector<header>& headers);
  void put(std::string& out, const header_range& headers);
  void put(std::string& out, std::span<const std::byte> bytes);
  static void put(std::string& out, float number);
  static void put(std::string& out, double number);
  static void put(std::string& out, timestamp time) { append_text(out, time.time_since_epoch().count()); }
  static void put(std::string& out, std::integral auto number) { append_text(out, number); }

  template <class... Types>
  void put(std::string& out, const std::variant<Types...>& choice) {
    std::visit([&](const auto& value) { this->put(out, value); }, choice);
  }

  template <class T>
  void put(std::string& out, const std::optional<T>& value) {
    if (value)
      put(out, *value);
    else
      out += "null";
  }

  void put_headers(std::string& out, const auto& headers);

  void put_record(std::string& out, const auto& source, const auto& key, const auto& value) {
    put(out += labels_[0], source.topic);
    put(out += labels_[1], source.partition);
    put(out += labels_[2], source.offset.value);
    put(out += labels_[3], source.timestamp);
    const auto before_key = replaced_;
    is_embedded_ = embeds_.first;
    put(out += labels_[4], key);
    const auto before_value = replaced_;
    is_embedded_ = embeds_.second;
    put(out += labels_[5], value);
    is_embedded_ = false;
    const auto before_headers = replaced_;
    put(out += labels_[6], source.headers);
    if (before_value != before_key)
      put_exactly(out, "key", key);
    if (before_headers != before_value)
      put_exactly(out, "message", value);
    if (replaced_ != before_headers)
      put_exactly(out, "headers", source.headers);
    if (std::exchange(is_exact_, false))
      out += '}';
    out += '}';
  }

  void put_exactly(std::string& out, const char* name, const auto& part) {
    put(out.append(std::exchange(is_exact_, true) ? ",\"" : R"(,"exact":{")").append(name).append("\":"), part);
  }

  std::array<std::string, 7> labels_;
  std::uint64_t replaced_ = 0;
  bool is_exact_ = false;    ///< Strings are written as blobs.
  bool is_embedded_ = false; ///< Strings are written as they are.
  std::pair<bool, bool> embeds_{false, false};
  std::function<void()> drain_;
};

} // namespace weir
