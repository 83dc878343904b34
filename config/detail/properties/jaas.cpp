// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/jaas.hpp>

#include <weir/config/detail/properties/expansion.hpp>
#include <weir/config/detail/properties/strings.hpp>

#include <spdlog/fmt/fmt.h>
#include <utf8cpp/utf8.h>

namespace weir::detail::loading {

namespace {

tl::unexpected<error> bad_jaas(std::string why) {
  return fail(errc::invalid_option, std::move(why));
}

/// Skips blanks and comments. To Java's tokenizer, even one slash starts a comment.
void skip_filler(std::string_view& text) {
  const auto skip_to = [&](std::size_t end) { text.remove_prefix(std::min(end, text.size())); };
  while (!text.empty()) {
    if (skip(text, "/*")) {
      skip_to(text.find("*/"));
      skip(text, "*/");
    } else if (text.front() == '/') {
      skip_to(text.find_first_of("\r\n"));
    } else if (static_cast<unsigned char>(text.front()) <= ' ') {
      text.remove_prefix(1);
    } else {
      return;
    }
  }
}

bool skip_sign(std::string_view& text, std::string_view sign) {
  skip_filler(text);
  return skip(text, sign);
}

/// Reads what follows a backslash.
void append_jaas_escape(std::string& out, std::string_view& text) {
  const auto octal = text.substr(0, text.front() <= '3' ? 3 : 2);
  const auto digits = octal.substr(0, octal.find_first_not_of("01234567"));
  if (digits.empty()) {
    const auto control = std::string_view{"abfnrtv"}.find(text.front());
    out += control == std::string_view::npos ? text.front() : std::string_view{"\a\b\f\n\r\t\v"}[control];
  } else {
    utf8::append(static_cast<char32_t>(std::stoi(std::string{digits}, nullptr, 8)), out);
  }
  text.remove_prefix(std::max<std::size_t>(digits.size(), 1));
}

expected<std::string> take_quoted(std::string_view& text, std::string_view quote) {
  std::string out;
  while (!skip(text, quote)) {
    if (text.empty() || text.front() == '\n' || text.front() == '\r')
      return bad_jaas("a quote is not closed");
    if (text.size() > 1 && skip(text, "\\")) {
      append_jaas_escape(out, text);
    } else {
      out += text.front();
      text.remove_prefix(1);
    }
  }
  return out;
}

bool is_word_character(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '.' || c == '-' ||
         c == '_' || c == '$' || static_cast<unsigned char>(c) >= 0x80;
}

/// Reads a word or a quoted string, and fails with `missing` if neither is next.
expected<std::string> take_token(std::string_view& text, const std::string& missing) {
  for (const auto* quote : {"\"", "'"})
    if (skip_sign(text, quote))
      return take_quoted(text, quote);
  if (text.starts_with("\u201c") || text.starts_with("\u2018") || text.starts_with("\u201e"))
    return bad_jaas("it has typographic quotes; use \" or '");
  std::size_t size = 0;
  while (size < text.size()) {
    const auto reference = reference_size(text.substr(size));
    if (reference == std::string_view::npos)
      return bad_jaas("a reference lacks its closing brace");
    if (reference == 0 && !is_word_character(text[size]))
      break;
    size += std::max<std::size_t>(reference, 1);
  }
  if (size == 0)
    return bad_jaas(missing);
  return std::string{std::exchange(text, text.substr(size)).substr(0, size)};
}

expected<void> take_option(std::string_view& text, jaas_entry& target) {
  const auto malformed = fmt::format("option {} is not NAME=\"VALUE\"; a value with signs or blanks needs quotes, and "
                                     "a quote inside it a backslash, which a properties file doubles",
                                     target.options.size() + 1);
  const auto name = take_token(text, malformed);
  if (!name)
    return fail(name.error());
  if (!skip_sign(text, "="))
    return bad_jaas(malformed);
  return take_token(text, malformed).map([&](std::string value) { target.options[*name] = std::move(value); });
}

} // namespace

expected<jaas_entry> parse_jaas(std::string_view text) {
  const std::string no_start = "it must start with a login module and a control flag, such as required";
  const auto module = take_token(text, no_start);
  const auto flag = module ? take_token(text, no_start) : module;
  if (!flag)
    return fail(flag.error());
  if (!is_among(lower_case(*flag), {"required", "requisite", "sufficient", "optional"}))
    return bad_jaas(no_start);
  jaas_entry parsed{*module, {}};
  while (!skip_sign(text, ";")) {
    if (text.empty())
      return bad_jaas("the final semicolon is missing; if it goes on in the next line, end this one with a backslash");
    if (const auto taken = take_option(text, parsed); !taken)
      return fail(taken.error());
  }
  skip_filler(text);
  if (!text.empty())
    return bad_jaas("text follows the semicolon, but a client takes one login module");
  return parsed;
}

} // namespace weir::detail::loading
