// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/http/tls_options.hpp>

#include <chrono>
#include <memory>
#include <optional>
#include <stop_token>
#include <vector>

/// A blocking HTTP client on libcurl. This folder is the library `weir::http`, so the core must not call into it.
namespace weir::detail::http {

/// What holds for all requests of a client.
struct client_options {
  std::chrono::milliseconds connect_timeout{10'000};
  std::chrono::milliseconds timeout{30'000};         ///< For a whole request, with the connecting.
  std::size_t max_body_size = std::size_t{1} << 20U; ///< Of a response.
  tls_options tls{};
  /// `HOST:PORT` or a URL, or empty for no proxy. If absent, `https_proxy` and the like apply, except to loopback.
  std::optional<std::string> proxy{};
};

using header_list = std::vector<std::pair<std::string, std::string>>;

/// A request. It is a POST if it has a body, and else a GET.
struct request {
  std::string url; ///< With `http` or `https`. A user and password in it are sent as a basic login.
  header_list headers{};
  std::optional<std::string> body{};
};

/// A response with any status.
struct response {
  int status = 0;
  std::string body{};

  [[nodiscard]] bool is_success() const { return status >= 200 && status < 300; }
};

/// Keeps connections between requests. One thread at a time may use it.
class client {
public:
  explicit client(client_options options);
  client(client&&) noexcept;
  client& operator=(client&&) noexcept;
  ~client();

  /// Waits for the response. It follows no redirect, so credentials reach only the server that `url` names.
  ///
  /// An error begins with `shown_url`, and holds no header or body. Its code is `invalid_option` for a URL or header
  /// that cannot be sent, `tls_failed`, `timed_out`, `stopped` as soon as `stop` asks for it, `record_too_large` for a
  /// body above the limit, or else `unreachable`.
  expected<response> send(const request& wanted, const std::stop_token& stop = {});

private:
  struct handles;

  client_options options_;
  std::unique_ptr<handles> handles_;
};

/// The value of an `Authorization` header, for `USER:PASSWORD`.
std::string basic_login(std::string_view user_info);

} // namespace weir::detail::http
