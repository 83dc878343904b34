// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <optional>

namespace weir::detail {

struct host_port {
  std::string host;
  std::uint16_t port = 0;
};

/// Gives `HOST:PORT`, fit to print.
std::string to_string(const host_port& address);

/// Takes `HOST:PORT` and `[IPV6]:PORT`. With `usual_port`, the port may be left out.
expected<host_port> parse_address(const std::string& text, std::optional<std::uint16_t> usual_port);

/// Gives a host's first address as a number, IPv4 if it has one. It blocks.
expected<std::string> look_up_host(const std::string& host);

/// Takes `HOST:PORT`, or `PORT` for 127.0.0.1, and gives the host as `look_up_host` does.
expected<host_port> resolve_address(const std::string& text);

/// Whether an address that `look_up_host` gave is one of this machine's loopback interface.
inline bool is_loopback(const std::string& number) {
  return number.starts_with("127.") || number == "::1";
}

} // namespace weir::detail
