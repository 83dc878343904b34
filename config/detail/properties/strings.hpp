// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace weir::detail::loading {

inline bool holds(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

/// Whether `word` is one of the words of `list`, which has a blank between them.
inline bool is_among(std::string_view word, std::string_view list) {
  if (word.empty() || holds(word, " "))
    return false;
  for (auto at = list.find(word); at != std::string_view::npos; at = list.find(word, at + 1))
    if (const auto end = at + word.size(); (at == 0 || list[at - 1] == ' ') && (end == list.size() || list[end] == ' '))
      return true;
  return false;
}

inline bool is_quoted(std::string_view text) {
  return text.size() > 1 && text.front() == text.back() && (text.front() == '"' || text.front() == '\'');
}

/// Removes `prefix` if `text` starts with it, and tells whether it did.
inline bool skip(std::string_view& text, std::string_view prefix) {
  const bool found = text.starts_with(prefix);
  text.remove_prefix(found ? prefix.size() : 0);
  return found;
}

inline void skip_any(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

inline std::string_view trimmed(std::string_view text, std::string_view characters = " \t\f\r\n") {
  skip_any(text, characters);
  return text.substr(0, text.find_last_not_of(characters) + 1);
}

/// An editor or `echo` adds one to a file that holds a single value.
inline std::string without_final_line_end(std::string text) {
  if (text.ends_with('\n'))
    text.resize(text.size() - (text.ends_with("\r\n") ? 2 : 1));
  return text;
}

inline std::string lower_case(std::string text) {
  std::ranges::transform(text, text.begin(),
                         [](char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; });
  return text;
}

inline std::string upper_case(std::string text) {
  std::ranges::transform(text, text.begin(),
                         [](char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; });
  return text;
}

} // namespace weir::detail::loading
