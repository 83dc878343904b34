// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>

#include <openssl/ssl.h>

namespace weir::detail::direct {

template <auto Free>
struct openssl_deleter {
  void operator()(auto* handle) const { Free(handle); }
};

using tls_session_ptr = std::unique_ptr<SSL, openssl_deleter<SSL_free>>;

/// Whom a client trusts, and what it presents. The `ssl.*` properties mean what they mean to librdkafka.
class tls_context {
public:
  /// Fails with `errc::invalid_option`.
  static expected<tls_context> make(const settings& options);

  /// Prepares the client's side of a connection to `host`, which is a name or an address. Null if OpenSSL fails.
  [[nodiscard]] tls_session_ptr new_session(std::string host) const;

private:
  tls_context() = default;

  std::unique_ptr<SSL_CTX, openssl_deleter<SSL_CTX_free>> context_;
  bool verifies_host_ = true;
};

/// Empties this thread's queue of OpenSSL's errors, and describes the first, which is the cause of the others.
std::string take_openssl_error();

} // namespace weir::detail::direct
