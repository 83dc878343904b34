// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/address.hpp>

#include <weir/config/values.hpp>
#include <weir/protocol/text.hpp>

#include <netdb.h>
#include <re2/re2.h>

#include <array>
#include <memory>

namespace weir::detail {

std::string to_string(const host_port& address) {
  const auto host = printable(std::string_view{address.host}.substr(0, 300));
  return (host.find(':') == std::string::npos ? host : '[' + host + ']') + ':' + std::to_string(address.port);
}

expected<host_port> parse_address(const std::string& text, std::optional<std::uint16_t> usual_port) {
  static const auto& form = *new RE2{R"((?:\[([\w:.%]+)\]|([\w.-]+))(?::(\d{1,5}))?)"};
  std::array<std::string, 3> part;
  if (RE2::FullMatch(text, form, part.data(), &part[1], &part[2]) && (usual_port || !part[2].empty()))
    if (const auto port = parse_integer(part[2]).value_or(usual_port.value_or(0)); port < 65'536)
      return host_port{part[0] + part[1], static_cast<std::uint16_t>(port)};
  return fail(errc::invalid_option, "'" + printable(text.substr(0, 100)) + "' is not HOST:PORT");
}

expected<host_port> resolve_address(const std::string& text) {
  return parse_address(text.find_first_not_of("0123456789") == std::string::npos ? "127.0.0.1:" + text : text,
                       std::nullopt)
      .and_then([](const host_port& given) {
        return look_up_host(given.host).map([&](const std::string& number) { return host_port{number, given.port}; });
      });
}

expected<std::string> look_up_host(const std::string& host) {
  addrinfo* raw = nullptr;
  if (const auto code = getaddrinfo(host.c_str(), nullptr, nullptr, &raw))
    return fail(errc::unreachable, "name lookup failed for " + printable(host) + ": " + gai_strerror(code));
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> found{raw, freeaddrinfo};
  const auto* chosen = raw;
  for (const auto* next = raw->ai_next; next; next = next->ai_next)
    chosen = chosen->ai_family != AF_INET && next->ai_family == AF_INET ? next : chosen;
  std::array<char, NI_MAXHOST> number{};
  getnameinfo(chosen->ai_addr, chosen->ai_addrlen, number.data(), number.size(), nullptr, 0, NI_NUMERICHOST);
  return number.data();
}

} // namespace weir::detail
