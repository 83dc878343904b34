// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/oauth_token.hpp>

#include <memory>
#include <optional>

namespace weir::detail::direct {

/// The client's side of one SASL exchange. Its errors are `errc::login_failed`, and never quote a secret.
class sasl_mechanism {
public:
  virtual ~sasl_mechanism() = default;

  virtual std::string first_message() = 0;

  /// Gives the next message, or nothing if the broker's message completes the login.
  virtual expected<std::optional<std::string>> answer(std::string_view challenge) = 0;
};

using mechanism_ptr = std::unique_ptr<sasl_mechanism>;

enum class scram_hash : std::uint8_t { sha_256, sha_512 };

/// RFC 4616.
mechanism_ptr make_plain(const std::string& username, const std::string& password);

/// RFC 7628. Refuses a token or an extension that the message cannot carry.
expected<mechanism_ptr> make_oauthbearer(const oauth_token& token);

/// RFC 5802, without channel binding. Like Kafka, it does not normalise the password.
mechanism_ptr make_scram(scram_hash hash, std::string_view username, std::string password, std::string nonce);

expected<std::string> random_scram_nonce();

} // namespace weir::detail::direct
