// SPDX-License-Identifier: Apache-2.0
#pragma once

#include "tcp_server.hpp"

#include <map>
#include <memory>
#include <mutex>
#include <vector>

struct ssl_ctx_st;

namespace weir::test {

/// A request that a mock server got.
struct http_call {
  std::string method;
  std::string target;
  std::map<std::string, std::string> headers; ///< By their names in lower case.
  std::string body;

  [[nodiscard]] std::string header(const std::string& name) const;
  /// A field of the body's form, or else of the query, without its percent-encoding.
  [[nodiscard]] std::string field(const std::string& name) const;
};

struct http_reply {
  int status = 200; ///< With 0, the server says nothing until it ends.
  std::string body{};
  std::string headers{}; ///< Whole lines, each with its CRLF.
};

/// The PEM files of a server with TLS.
struct server_identity {
  std::string key_and_chain{};
  std::string client_ca{}; ///< If it is set, a client needs a certificate.
};

/// A mock HTTP server on loopback. It calls its handler for one request at a time, and closes each connection.
class http_server {
public:
  using handler = std::function<http_reply(const http_call&)>;

  explicit http_server(handler answer, const server_identity& tls = {});

  [[nodiscard]] std::string address() const { return server_.address(); }
  [[nodiscard]] std::string url() const { return (tls_ ? "https://" : "http://") + address(); }
  [[nodiscard]] std::vector<http_call> calls() const;

  /// Replaces the handler.
  void answer_with(handler answer);

private:
  void serve(int socket, const std::stop_token& stop);

  mutable std::mutex mutex_;
  handler answer_;
  std::vector<http_call> calls_;
  std::shared_ptr<ssl_ctx_st> tls_;
  tcp_server server_;
};

} // namespace weir::test
