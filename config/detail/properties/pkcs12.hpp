// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <string_view>

/// PKCS12 stores as PEM. An error gives the reason alone.
namespace weir::detail::loading {

struct pem_identity {
  std::string key;   ///< Not encrypted.
  std::string chain; ///< The key's certificate, and then each one's issuer.
};

bool is_pkcs12(std::string_view bytes);

/// Returns all certificates.
expected<std::string> open_trust_store(std::string_view bytes, const std::string& password);

/// Returns the first key. `key_password` is tried on it if the store's does not fit.
expected<pem_identity> open_key_store(std::string_view bytes, const std::string& password,
                                      const std::string& key_password);

} // namespace weir::detail::loading
