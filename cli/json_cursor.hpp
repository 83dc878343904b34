// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace weir::cli {

/// Walks through a JSON text, and keeps only what its caller asks for. nlohmann's parser takes many times the size of a
/// large text, even through its SAX interface, so it gets only numbers and short chunks of strings.
///
/// Each call throws `std::invalid_argument` where the text is not JSON. The caller limits the depth beforehand.
class json_cursor {
public:
  explicit json_cursor(std::string_view text) : text_{text} {}

  /// The first character of the next value.
  char peek();

  /// `read_field` gets each field's name, and must read or skip its value.
  void read_object(const std::function<void(const std::string&)>& read_field);
  void read_array(const std::function<void()>& read_element);
  std::string read_string();

  /// Gives a number, `true`, `false` or `null` as it is written.
  std::string_view read_literal();

  /// Reads the next value only if it is `null`.
  bool read_null();
  void skip();

  /// Gives the next value as it is written.
  std::string_view read_any();

  /// Refuses anything but blanks after the last value.
  void finish();

private:
  void skip_blanks();
  void expect(char wanted);
  void read_list(char open, char close, const std::function<void()>& read_item);
  void append_chunk(std::string& out, std::size_t end);
  [[noreturn]] void refuse(std::size_t at) const;

  std::string_view text_;
  std::size_t at_ = 0;
};

} // namespace weir::cli
