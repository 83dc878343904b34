// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/position.hpp>

#include <optional>
#include <string>
#include <vector>

/// Rows that are printed as a table for people, or as one JSON object a line for programs.
namespace weir::cli {

enum class listing_format : std::uint8_t { table, json };

/// One value in both of its forms. Any bytes may be given, since both forms escape what a terminal would obey.
class cell {
public:
  /// A value that is absent or unknown: `null`, and `-` in a table.
  cell() = default;

  /// An empty text is `-` in a table, so that each row has as many words as the others.
  static cell text(std::string_view bytes);
  static cell number(std::optional<std::int64_t> value);
  static cell number(offset position);              ///< A negative one is absent.
  static cell decimal(std::optional<double> value); ///< A table shortens it, as in `12.3k`.
  static cell flag(bool value);                     ///< `yes` or `no` in a table.
  static cell time(std::optional<timestamp> value); ///< Milliseconds since 1970, and ISO 8601 in UTC in a table.
  static cell duration(std::optional<std::chrono::milliseconds> value); ///< Milliseconds, and `3m20s` in a table.
  static cell list(const std::vector<cell>& items);                     ///< A table joins the items with commas.
  static cell object(const std::vector<std::pair<std::string, cell>>& fields); ///< `a=1, b=2` in a table.

  /// The same value, for which a table shows other words.
  [[nodiscard]] cell shown_as(std::string_view bytes) const;

  [[nodiscard]] const std::string& json() const { return json_; }
  [[nodiscard]] const std::string& shown() const { return shown_; }
  [[nodiscard]] bool is_number() const { return is_number_; }

private:
  cell(std::string json, std::string shown, bool is_number = false);

  std::string json_ = "null";
  std::string shown_ = "-";
  bool is_number_ = false;
};

struct column {
  std::string field; ///< Its name in JSON. If empty, only the table has the column.
  std::string title; ///< Its heading in the table. If empty, only JSON has the column.
};

struct listing {
  std::vector<column> columns;
  std::vector<std::vector<cell>> rows = {}; ///< Each has one cell for each column.
};

/// Stands for the width of a pipe or a file, where each row stays on one line.
inline constexpr std::size_t any_width = SIZE_MAX;

/// Lays the rows out under their headings, with numbers to the right. Nothing is ever cut. Where `width` is too small,
/// the widest columns of text get less room. A text that then does not fit is written whole, and its row goes on in
/// the next line. In the first column, such a text is written only once for the rows that share it.
std::string to_table(const listing& listed, std::size_t width);

std::string to_json_lines(const listing& listed);

/// Makes `bytes` printable, and breaks them at blanks into lines of at most `width` columns, of which all but the first
/// are indented. A longer word stays whole, so that it can be copied.
std::string wrap_line(std::string_view bytes, std::size_t width, std::size_t indent = 2);

/// The columns of the terminal at standard output, or `any_width` if that is none.
std::size_t output_width();

/// Writes the listing to standard output.
expected<void> print(const listing& listed, listing_format format);

} // namespace weir::cli
