// SPDX-License-Identifier: Apache-2.0
#include "json_cursor.hpp"

#include <nlohmann/json.hpp>
#include <spdlog/fmt/fmt.h>

#include <algorithm>
#include <stdexcept>

namespace weir::cli {

namespace {

constexpr std::size_t max_chunk_bytes = 32'768;
constexpr std::size_t max_literal_bytes = 1100; // The exact decimal form of any double fits.

/// Whether a string's text may be cut before `rest`: not inside a UTF-8 character, nor before a low surrogate.
bool starts_character(std::string_view rest) {
  const bool is_low_surrogate = (rest.starts_with("\\ud") || rest.starts_with("\\uD")) &&
                                rest.substr(3, 1).find_first_of("cdefCDEF") != std::string_view::npos;
  return !is_low_surrogate && (static_cast<unsigned char>(rest.front()) & 0xc0U) != 0x80U;
}

/// The length of the escape or byte at the start of `rest`.
std::size_t unit_size(std::string_view rest) {
  if (rest.front() != '\\')
    return 1;
  return rest.starts_with("\\u") ? 6 : 2;
}

bool is_digit(char c) {
  return c >= '0' && c <= '9';
}

} // namespace

void json_cursor::refuse(std::size_t at) const {
  throw std::invalid_argument{at >= text_.size()
                                  ? "it is not valid JSON: it ends too early"
                                  : fmt::format("it is not valid JSON in UTF-8: it goes wrong at byte {}", at + 1)};
}

void json_cursor::skip_blanks() {
  at_ = std::min(text_.find_first_not_of(" \t\r\n", at_), text_.size());
}

char json_cursor::peek() {
  skip_blanks();
  if (at_ == text_.size())
    refuse(at_);
  return text_[at_];
}

void json_cursor::expect(char wanted) {
  if (peek() != wanted)
    refuse(at_);
  ++at_;
}

void json_cursor::read_list(char open, char close, const std::function<void()>& read_item) {
  expect(open);
  if (peek() != close)
    for (read_item(); peek() == ','; read_item())
      ++at_;
  expect(close);
}

void json_cursor::read_object(const std::function<void(const std::string&)>& read_field) {
  read_list('{', '}', [&] {
    const auto name = read_string();
    expect(':');
    read_field(name);
  });
}

void json_cursor::read_array(const std::function<void()>& read_element) {
  read_list('[', ']', read_element);
}

void json_cursor::append_chunk(std::string& out, std::size_t end) try {
  const auto chunk = text_.substr(at_, end - at_);
  if (std::ranges::all_of(chunk, [](unsigned char c) { return c >= 0x20 && c < 0x80 && c != '\\'; }))
    out += chunk;
  else
    out += nlohmann::json::parse(fmt::format("\"{}\"", chunk)).get_ref<const std::string&>();
  at_ = end;
} catch (const nlohmann::json::parse_error& problem) {
  refuse(at_ + problem.byte - 2); // The parser counts from 1, and counts the quote.
}

std::string json_cursor::read_string() {
  expect('"');
  auto end = at_;
  while (end < text_.size() && text_[end] != '"')
    end += text_[end] == '\\' ? 2U : 1U;
  if (end >= text_.size())
    refuse(end);
  std::string out;
  out.reserve(end - at_);
  while (end - at_ > max_chunk_bytes) {
    auto cut = at_;
    // No character has more than 12 bytes, so a longer run is malformed wherever it is cut.
    while (cut < end &&
           (cut - at_ < max_chunk_bytes - 24 || (cut - at_ < max_chunk_bytes && !starts_character(text_.substr(cut)))))
      cut += unit_size(text_.substr(cut));
    append_chunk(out, std::min(cut, end));
  }
  append_chunk(out, end);
  ++at_;
  return out;
}

std::string_view json_cursor::read_literal() {
  skip_blanks();
  const auto rest = text_.substr(at_, max_literal_bytes);
  const auto word = rest.substr(0, rest.find_first_not_of("0123456789+-.eEtrufalsn"));
  const bool is_plain = !word.empty() && (word.size() == 1 || word[0] != '0') && std::ranges::all_of(word, is_digit);
  if (!is_plain && word != "null" && !nlohmann::json::accept(word))
    refuse(at_);
  at_ += word.size();
  return word;
}

bool json_cursor::read_null() {
  return peek() == 'n' && read_literal() == "null";
}

void json_cursor::skip() {
  switch (peek()) {
    case '{':
      read_object([this](const std::string& /*name*/) { skip(); });
      break;
    case '[':
      read_array([this] { skip(); });
      break;
    case '"':
      read_string();
      break;
    default:
      read_literal();
  }
}

std::string_view json_cursor::read_any() {
  skip_blanks();
  const auto start = at_;
  skip();
  return text_.substr(start, at_ - start);
}

void json_cursor::finish() {
  skip_blanks();
  if (at_ != text_.size())
    refuse(at_);
}

} // namespace weir::cli
