// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/position.hpp>

#include <functional>

namespace weir {

/// What a SASL OAUTHBEARER login presents.
struct oauth_token {
  std::string value;                               ///< The token itself.
  timestamp expires{};                             ///< When the token stops being valid.
  std::string principal{};                         ///< The Kafka principal that the token stands for.
  std::map<std::string, std::string> extensions{}; ///< SASL extensions to send with it (KIP-342).
};

/// Gets a new token: at the start, and again well before the last one expires. It may block. Calls come from the
/// clients' own threads, one at a time. After a failure or an exception it is called again within 10 s.
using token_provider = std::function<expected<oauth_token>()>;

} // namespace weir
