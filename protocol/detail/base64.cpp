// SPDX-License-Identifier: Apache-2.0
#include <weir/protocol/detail/base64.hpp>

#include <openssl/evp.h>

#include <algorithm>
#include <limits>

namespace weir::detail {

void append_base64(std::string& out, std::span<const std::byte> bytes) {
  const auto start = out.size();
  out.resize(start + (bytes.size() + 2) / 3 * 4 + 1); // OpenSSL adds a NUL.
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(&out[start]), reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  out.pop_back();
}

std::string to_base64(std::string_view bytes) {
  std::string text;
  append_base64(text, std::as_bytes(std::span{bytes}));
  return text;
}

std::optional<std::string> from_base64(std::string_view text) {
  if (text.empty())
    return "";
  const auto padding = text.size() - std::min(text.find('='), text.size());
  if (text.size() > std::numeric_limits<int>::max() || padding > 2 ||
      text.find_last_not_of('=') + 1 + padding != text.size())
    return std::nullopt;
  std::string bytes(text.size() / 4 * 3 + 3, '\0');
  const auto size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                    reinterpret_cast<const unsigned char*>(text.data()), static_cast<int>(text.size()));
  if (size < 0 || static_cast<std::size_t>(size) * 4 != text.size() * 3) // OpenSSL passes over blanks at both ends.
    return std::nullopt;
  bytes.resize(static_cast<std::size_t>(size) - padding);
  return bytes;
}

std::string to_base64url(std::string_view bytes) {
  auto text = to_base64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

std::optional<std::string> from_base64url(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  text.append((4 - text.size() % 4) % 4, '=');
  return from_base64(text);
}

} // namespace weir::detail
