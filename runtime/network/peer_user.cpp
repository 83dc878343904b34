// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/peer_user.hpp>

#include <netinet/in.h>
#include <spdlog/fmt/fmt.h>

#include <array>
#include <bit>
#include <cstring>
#include <fstream>
#include <limits>
#include <sstream>

namespace weir::detail {

namespace {

/// One end of a connection, as the kernel's tables of sockets write it.
struct table_address {
  std::string ipv4; ///< Empty for an address that only IPv6 has.
  std::string ipv6;
};

table_address address_of(const socket_handle& socket, decltype(&getsockname) get) {
  sockaddr_in6 address{};
  socklen_t size = sizeof address;
  if (get(socket.get(), reinterpret_cast<sockaddr*>(&address), &size) != 0)
    return {};
  auto words = std::bit_cast<std::array<std::uint32_t, 4>>(address.sin6_addr);
  const auto mapped = htonl(0xffff);
  if (address.sin6_family == AF_INET) {
    sockaddr_in narrow{};
    std::memcpy(&narrow, &address, sizeof narrow);
    words = {0, 0, mapped, narrow.sin_addr.s_addr};
  }
  const auto port = ntohs(address.sin6_port);
  return {words[0] == 0 && words[1] == 0 && words[2] == mapped ? fmt::format("{:08X}:{:04X}", words[3], port) : "",
          fmt::format("{:08X}{:08X}{:08X}{:08X}:{:04X}", words[0], words[1], words[2], words[3], port)};
}

std::optional<uid_t> owner_in(const char* table, const std::string& from, const std::string& to) {
  if (from.empty() || to.empty())
    return std::nullopt;
  const auto established = fmt::format(": {} {} 01 ", from, to);
  std::ifstream lines{table};
  for (std::string line; std::getline(lines, line);) {
    const auto found = line.find(established);
    if (found == std::string::npos)
      continue;
    std::istringstream fields{line.substr(found + established.size())};
    std::string skipped;
    uid_t user = 0;
    std::uint64_t inode = 0;
    // A socket that no process holds has no inode, and shows as root's.
    if (fields >> skipped >> skipped >> skipped >> user >> skipped >> inode && inode != 0)
      return user;
  }
  return std::nullopt;
}

/// Inside a user namespace, all users that it does not map show as one.
bool stands_for_many(uid_t user) {
  uid_t overflow = 65'534;
  if (std::ifstream setting{"/proc/sys/kernel/overflowuid"})
    setting >> overflow;
  std::ifstream map{"/proc/self/uid_map"};
  std::array<uid_t, 3> range{};
  return user == overflow && map >> range[0] >> range[1] >> range[2] && range[2] != std::numeric_limits<uid_t>::max();
}

} // namespace

std::optional<uid_t> peer_user(const socket_handle& socket) {
  const auto own = address_of(socket, getsockname);
  const auto other = address_of(socket, getpeername);
  for (int tries = 0; tries < 3; ++tries) { // A reader can miss a row while the table changes.
    auto user = owner_in("/proc/self/net/tcp", other.ipv4, own.ipv4);
    if (!user)
      user = owner_in("/proc/self/net/tcp6", other.ipv6, own.ipv6);
    if (user)
      return stands_for_many(*user) ? std::nullopt : user;
  }
  return std::nullopt;
}

} // namespace weir::detail
