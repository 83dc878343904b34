// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/record.hpp>

#include <array>
#include <concepts>
#include <string_view>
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
    put(out += labels_[0], source.topic);
    put(out += labels_[1], source.partition);
    put(out += labels_[2], source.offset.value);
    put(out += labels_[3], source.timestamp);
    std::string exact;
    put_exactly(out += labels_[4], exact, "key", source.key);
    put_exactly(out += labels_[5], exact, "message", source.value);
    put_exactly(out += labels_[6], exact, "headers", source.headers);
    if (!exact.empty())
      out += exact += '}';
    out += '}';
  }

  /// Whether some string was not UTF-8, so that bytes of it became U+FFFD.
  [[nodiscard]] bool has_replaced_bytes() const { return replaced_ > 0; }

private:
  json_writer() = default;

  void put(std::string& out, const std::string& text);
  void put(std::string& out, const std::vector<header>& headers);
  static void put(std::string& out, const blob& bytes);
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

  template <class Part>
  void put_exactly(std::string& out, std::string& exact, const char* name, const Part& part) {
    const auto before = replaced_;
    put(out, part);
    if (replaced_ == before)
      return;
    is_exact_ = true;
    put(exact.append(exact.empty() ? R"(,"exact":{")" : ",\"").append(name).append("\":"), part);
    is_exact_ = false;
  }

  std::array<std::string, 7> labels_;
  std::uint64_t replaced_ = 0;
  bool is_exact_ = false; ///< Strings are written as blobs.
};

} // namespace weir
