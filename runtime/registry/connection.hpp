// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/registry/options.hpp>

#include <nlohmann/json.hpp>

namespace weir::detail::registry {

/// Why a call has failed.
struct call_error {
  enum class kind : std::uint8_t {
    outage,  ///< No registry has given a verdict: the network, TLS, the login, the URL or the server is at fault.
    missing, ///< The registry has no such subject, version or schema.
    refused, ///< The registry finds the schema invalid or incompatible, or takes none at present.
  };

  kind cause = kind::outage;
  std::string message;               ///< It is printable, and holds no secret.
  bool is_unknown_id = false;        ///< The registry has said, by the code 40403, that the schema itself is missing.
  bool is_missing_somewhere = false; ///< At least one URL lacks it, although others may have given no verdict.
};

template <class T>
using or_call_error = tl::expected<T, call_error>;

/// One thread's way to a registry. Its calls block, until they are answered or `stop` is requested.
class connection {
public:
  explicit connection(std::shared_ptr<const options> given, std::stop_token stop = {});

  /// Gets `path`, or posts `body` there. It tries each URL once, beginning with the one that has answered last. A
  /// thing is missing only if every URL says so, since one of them may lag or be the wrong one.
  or_call_error<nlohmann::json> call(const std::string& path, const std::optional<nlohmann::json>& body = {});

  [[nodiscard]] const options& settings() const { return *options_; }

private:
  or_call_error<nlohmann::json> call_url(const std::string& url, http::request wanted);
  expected<void> renew_login();
  expected<oauth_token> request_token(const http::client_credentials& login);
  [[nodiscard]] call_error judge(const std::string& url, int status, const nlohmann::json& body) const;
  [[nodiscard]] std::string without_secrets(std::string text) const;

  std::shared_ptr<const options> options_;
  std::stop_token stop_;
  http::client registry_;
  std::size_t first_url_ = 0;
  std::string authorization_;
  std::chrono::system_clock::time_point renew_at_;
};

/// Gives a member of an object, or null if there is none.
const nlohmann::json& member_of(const nlohmann::json& object, const char* name);

} // namespace weir::detail::registry
