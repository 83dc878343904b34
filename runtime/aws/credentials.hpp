// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/protocol/position.hpp>

#include <memory>
#include <stop_token>

struct aws_credentials_provider;

/// The login to Amazon MSK. This folder is the library `weir::aws`, and the only use of aws-c-auth.
namespace weir::detail::aws {

/// The keys of an AWS identity.
struct credentials {
  std::string access_key_id;
  std::string secret_access_key;
  std::string session_token{};
  timestamp expires = timestamp::max();
};

/// Starts aws-c-auth, once. It is never shut down, since a client may still ask for a token while the process exits.
void start_library();

/// The error of aws-c-auth's last call on this thread, after `doing`.
error last_aws_error(const std::string& doing);

/// Finds credentials as AWS's tools do. It lives as long as the login, so that a role keeps its session's name.
class credentials_chain {
public:
  /// Uses only `profile` if that is given, and else the default chain.
  static expected<credentials_chain> make(const std::string& profile);

  [[nodiscard]] expected<credentials> get(std::chrono::milliseconds timeout, const std::stop_token& stop) const;

private:
  std::shared_ptr<aws_credentials_provider> provider_;
  std::string places_; ///< Where it looks, for an error.
};

} // namespace weir::detail::aws
