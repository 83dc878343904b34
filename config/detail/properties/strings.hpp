// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <boost/algorithm/string/case_conv.hpp>
#include <boost/algorithm/string/predicate.hpp>
#include <boost/algorithm/string/trim.hpp>

#include <algorithm>
#include <string>
#include <string_view>

/// What the readers of properties need of strings. Boost gets the classic locale, because the application's own must
/// not change how a property is read.
namespace weir::detail::loading {

inline std::string lower_case(const std::string& text) {
  return boost::to_lower_copy(text, std::locale::classic());
}

inline std::string upper_case(const std::string& text) {
  return boost::to_upper_copy(text, std::locale::classic());
}

inline std::string_view trimmed(std::string_view text) {
  return boost::trim_copy(text, std::locale::classic());
}

template <class Words = std::initializer_list<std::string_view>>
bool is_among(std::string_view word, const Words& words) {
  return std::ranges::find(words, word) != std::ranges::end(words);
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

/// Removes all leading characters that are among `characters`.
inline void skip_any(std::string_view& text, std::string_view characters) {
  text.remove_prefix(std::min(text.find_first_not_of(characters), text.size()));
}

/// Removes the line end that an editor or `echo` adds to a file that holds a single value.
inline std::string without_final_line_end(std::string text) {
  if (text.ends_with('\n'))
    text.resize(text.size() - (text.ends_with("\r\n") ? 2 : 1));
  return text;
}

} // namespace weir::detail::loading
