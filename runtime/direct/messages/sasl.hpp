// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/direct/messages/api.hpp>

#include <chrono>
#include <vector>

namespace weir::detail::direct {

/// The answer to SaslHandshake. The views point into the response's body.
struct sasl_handshake_response {
  kafka_error code = kafka_error::none;
  std::vector<std::string_view> mechanisms;
};

/// The answer to SaslAuthenticate. The views point into the response's body.
struct sasl_authenticate_response {
  kafka_error code = kafka_error::none;
  std::string_view problem;
  std::string_view challenge;
  std::chrono::milliseconds session_lifetime{}; ///< The session has no end unless this is above zero.
};

request sasl_handshake_request(std::int16_t version, std::string_view mechanism);
expected<sasl_handshake_response> parse_sasl_handshake(std::int16_t version, std::string_view body);

request sasl_authenticate_request(std::int16_t version, std::string_view message);
expected<sasl_authenticate_response> parse_sasl_authenticate(std::int16_t version, std::string_view body);

} // namespace weir::detail::direct
