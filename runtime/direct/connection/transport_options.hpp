// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/runtime/base/time.hpp>

namespace weir::detail::direct {

/// What a SASL login presents.
struct sasl_options {
  std::string mechanism; ///< Empty if there is no login.
  std::string username;
  std::string password;
  token_provider tokens;
};

struct socket_options {
  int family = 0; ///< `AF_UNSPEC`, `AF_INET` or `AF_INET6`.
  bool keeps_alive = false;
  bool disables_nagle = true;
  int send_buffer = 0; ///< 0 leaves a buffer's size to the system.
  int receive_buffer = 0;
};

/// The properties of a connection, with librdkafka's meanings and defaults. `tls_context` reads those of TLS.
struct transport_options {
  std::string client_id;
  bool uses_tls = false;
  sasl_options sasl;
  socket_options socket;
  milliseconds setup_timeout{};
  milliseconds request_timeout{};
  milliseconds max_idle{}; ///< Zero stands for no limit.
  std::size_t max_response = 0;
};

/// Takes options without an unsupported setting.
expected<transport_options> read_transport_options(const settings& options);

/// Reads `true` and `false` in each of the ways that librdkafka does.
std::optional<bool> parse_switch_property(const std::string& value);

/// The SASL mechanism under either of its names, or librdkafka's default. Empty if the protocol has no login.
std::string sasl_mechanism_of(const settings& options);

} // namespace weir::detail::direct
