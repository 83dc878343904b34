// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/load.hpp>

namespace weir::detail::http {

/// PEM in memory, or the path of a PEM file. The text wins.
struct pem_source {
  std::string text{};
  std::string path{};

  [[nodiscard]] bool empty() const { return text.empty() && path.empty(); }
};

/// Whom a client trusts, and what it presents.
struct tls_options {
  pem_source ca{}; ///< Replaces the system's CAs. Its path may be a directory.
  pem_source certificate{};
  pem_source key{};
  std::string key_password{};
  bool verifies_certificate = true;
  bool verifies_host = true;
};

/// Reads the properties that begin with `prefix` and `ssl.`, by Java's or librdkafka's names, and opens the PEM, PKCS12
/// and JKS stores that they name. It passes over other properties.
expected<tls_options> read_tls_options(const sourced_map& properties, const std::string& prefix);

} // namespace weir::detail::http
