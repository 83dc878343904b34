// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/http/url.hpp>

#include <weir/protocol/text.hpp>

#include <arpa/inet.h>
#include <curl/curl.h>
#include <strings.h>

#include <memory>

namespace weir::detail::http {

namespace {

std::string url_part(CURLU* url, CURLUPart part, unsigned flags = 0) {
  char* text = nullptr;
  curl_url_get(url, part, &text, flags);
  const std::unique_ptr<char, decltype(&curl_free)> owner{text, curl_free};
  return text ? text : "";
}

} // namespace

bool url_parts::is_loopback() const {
  in_addr address{};
  return strcasecmp(host.c_str(), "localhost") == 0 || host == "[::1]" ||
         (inet_pton(AF_INET, host.c_str(), &address) == 1 && ntohl(address.s_addr) >> 24U == 127);
}

expected<url_parts> parse_url(const std::string& url) {
  const std::unique_ptr<CURLU, decltype(&curl_url_cleanup)> owner{curl_url(), curl_url_cleanup};
  auto* const parsed = owner.get();
  const bool is_whole = parsed != nullptr && url.find('\0') == std::string::npos &&
                        curl_url_set(parsed, CURLUPART_URL, url.c_str(), 0) == CURLUE_OK;
  const auto scheme = is_whole ? url_part(parsed, CURLUPART_SCHEME) : "";
  if (scheme != "http" && scheme != "https")
    return fail(errc::invalid_option, "it is not a URL that begins with http:// or https://; special characters in a "
                                      "user or password must be percent-encoded");
  url_parts parts{scheme, url_part(parsed, CURLUPART_HOST), url_part(parsed, CURLUPART_USER, CURLU_URLDECODE), ""};
  if (const auto password = url_part(parsed, CURLUPART_PASSWORD, CURLU_URLDECODE);
      !(parts.user_info + password).empty())
    parts.user_info += ':' + password;
  // A password with a bare `/`, `?` or `#` ends the host early, and would pass for a port and a path.
  const auto rest =
      url_part(parsed, CURLUPART_PATH) + url_part(parsed, CURLUPART_QUERY) + url_part(parsed, CURLUPART_FRAGMENT);
  for (const auto hidden : {CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_OPTIONS, CURLUPART_QUERY, CURLUPART_FRAGMENT})
    curl_url_set(parsed, hidden, nullptr, 0);
  parts.shown = rest.find('@') == std::string::npos ? printable(url_part(parsed, CURLUPART_URL))
                                                    : "a URL with '@' after its host";
  return parts;
}

std::string shown_url(const std::string& url) {
  const auto parts = parse_url(url);
  return parts ? parts->shown : "a malformed URL";
}

std::string percent_encoded(std::string_view text) {
  constexpr std::string_view digits = "0123456789ABCDEF";
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if ((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') ||
        std::string_view{"-._~"}.find(c) != std::string_view::npos)
      encoded += c;
    else
      encoded += {'%', digits[byte >> 4U], digits[byte & 15U]};
  }
  return encoded;
}

} // namespace weir::detail::http
