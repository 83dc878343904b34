// SPDX-License-Identifier: Apache-2.0
// Fits a listing into the width of a terminal.
#include "listing.hpp"

#include <weir/protocol/text.hpp>

#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <numeric>
#include <utility>

namespace weir::cli {

namespace {

constexpr std::size_t column_gap = 2;

/// The columns that a terminal gives to printable text. fmt knows the wide characters, and shows that only by padding.
std::size_t shown_width(std::string_view text) {
  const auto room = 2 * text.size();
  return room - (fmt::formatted_size("{:<{}}", text, room) - text.size());
}

/// A column that the table has.
struct table_column {
  std::size_t index = 0;
  std::size_t width = 0;
  std::size_t min_width = 0;
  bool has_numbers = false;
};

std::vector<table_column> measure_columns(const listing& listed) {
  std::vector<table_column> measured;
  for (std::size_t index = 0; index < listed.columns.size(); ++index) {
    const auto title = shown_width(listed.columns[index].title);
    if (title == 0)
      continue;
    table_column next{index, title, title};
    for (const auto& row : listed.rows) {
      next.width = std::max(next.width, shown_width(row.at(index).shown()));
      next.has_numbers = next.has_numbers || row.at(index).is_number();
    }
    next.min_width = next.has_numbers ? next.width : title;
    measured.push_back(next);
  }
  return measured;
}

/// Narrows the widest column of text to its next shorter cell, again and again, since a width between two cells would
/// help neither. The last column only gives way, because its text can be wrapped.
void narrow_columns(std::vector<table_column>& columns, const listing& listed, std::size_t width) {
  const auto spare = [](const table_column& next) { return next.width - next.min_width; };
  for (;;) {
    const auto total = std::accumulate(columns.begin(), columns.end(), column_gap * (columns.size() - 1),
                                       [](std::size_t sum, const table_column& next) { return sum + next.width; });
    auto& widest = *std::ranges::max_element(columns, {}, spare);
    if (total <= width || spare(widest) == 0)
      return;
    if (&widest == &columns.back()) {
      --widest.width;
      continue;
    }
    auto narrower = widest.min_width;
    for (const auto& row : listed.rows)
      if (const auto size = shown_width(row[widest.index].shown()); size < widest.width)
        narrower = std::max(narrower, size);
    widest.width = narrower;
  }
}

/// Gives one row's lines. `texts` has one text for each column, and an empty one is left out.
std::string lay_out_row(const std::vector<table_column>& columns, const std::vector<std::string_view>& texts,
                        std::size_t width) {
  std::string lines;
  std::size_t used = 0; // Of the last line.
  for (std::size_t start = 0, index = 0; index < columns.size(); start += columns[index++].width + column_gap) {
    const auto text = texts[index];
    const auto size = shown_width(text);
    if (size == 0)
      continue;
    auto at = columns[index].has_numbers ? start + columns[index].width - size : start;
    if (at + size > width)
      at = std::min(start, column_gap);
    if (used > 0 && used >= at) {
      lines += '\n';
      used = 0;
    }
    lines.append(at - used, ' ');
    if (at + size > width) {
      lines += wrap_line(text, width - std::min(at, width), 2 * column_gap);
      lines.pop_back();
    } else {
      lines += text;
    }
    used = at + size;
  }
  return lines + '\n';
}

} // namespace

std::string wrap_line(std::string_view bytes, std::size_t width, std::size_t indent) {
  const auto text = printable(bytes);
  std::string lines;
  std::size_t used = 0;
  for (std::size_t begin = 0; begin < text.size();) {
    const auto end = std::min(text.find(' ', text.find_first_not_of(' ', begin)), text.size());
    auto word = std::string_view{text}.substr(begin, end - begin); // With the blanks before it.
    if (used > 0 && used + shown_width(word) > width) {
      word.remove_prefix(std::min(word.find_first_not_of(' '), word.size()));
      lines.append("\n").append(indent, ' ');
      used = indent;
    }
    lines += word;
    used += shown_width(word);
    begin = end;
  }
  return lines + '\n';
}

std::string to_table(const listing& listed, std::size_t width) {
  auto columns = measure_columns(listed);
  if (columns.empty())
    return {};
  narrow_columns(columns, listed, width);
  std::vector<std::string_view> texts(columns.size());
  std::ranges::transform(columns, texts.begin(),
                         [&](const table_column& next) { return std::string_view{listed.columns[next.index].title}; });
  auto table = lay_out_row(columns, texts, width);
  for (std::string_view first; const auto& row : listed.rows) {
    std::ranges::transform(columns, texts.begin(),
                           [&](const table_column& next) { return std::string_view{row[next.index].shown()}; });
    if (std::exchange(first, texts[0]) == texts[0] && shown_width(first) > columns[0].width && columns.size() > 1)
      texts[0] = {};
    table += lay_out_row(columns, texts, width);
  }
  return table;
}

} // namespace weir::cli
