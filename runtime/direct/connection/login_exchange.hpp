// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/direct/connection/sasl_mechanism.hpp>
#include <weir/runtime/direct/connection/transport_options.hpp>
#include <weir/runtime/direct/messages/api.hpp>

namespace weir::detail::direct {

/// The requests that begin a connection: ApiVersions, and then those of SASL, if there is a mechanism.
class login_exchange {
public:
  /// `broker` is the address that errors name. `version` is that of the first ApiVersions.
  login_exchange(sasl_options sasl, std::string broker, std::int16_t version);

  [[nodiscard]] request first_request() const;

  /// Takes the response to the last request. Gives the next request, or nothing when the connection is ready.
  /// With SASL, this may block: it calls the token provider, and hashes the password.
  expected<std::optional<request>> advance(std::string_view body);

  [[nodiscard]] const api_versions& offered() const { return offered_; }

  /// The session has no end unless this is above zero.
  [[nodiscard]] milliseconds session_lifetime() const { return session_lifetime_; }

private:
  using step = expected<std::optional<request>>;

  step on_versions(std::string_view body);
  step on_handshake(std::string_view body);
  step on_challenge(std::string_view body);
  step ask(request next);
  [[nodiscard]] expected<mechanism_ptr> make_mechanism() const;
  [[nodiscard]] error with_broker(error reason) const;
  [[nodiscard]] error refusal(const std::string& text) const;

  sasl_options sasl_;
  std::string broker_;
  api_key asked_ = api_key::api_versions;
  std::int16_t version_;
  std::int16_t authenticate_version_ = 0;
  api_versions offered_;
  mechanism_ptr mechanism_;
  milliseconds session_lifetime_{};
};

} // namespace weir::detail::direct
