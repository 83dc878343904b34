// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <string>

namespace weir::test {

/// A loopback port that this process holds and does not listen on.
class closed_port {
public:
  closed_port();
  closed_port(const closed_port&) = delete;
  closed_port& operator=(const closed_port&) = delete;
  ~closed_port();

  [[nodiscard]] std::string address() const;

private:
  int socket_;
};

/// A connection to a loopback port, on which nothing is sent.
class silent_client {
public:
  explicit silent_client(const std::string& port);
  silent_client(const silent_client&) = delete;
  silent_client& operator=(const silent_client&) = delete;
  ~silent_client();

  /// Whether nothing more can arrive on it.
  [[nodiscard]] bool is_cut() const;

private:
  int socket_;
};

} // namespace weir::test
