// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/pkcs12.hpp>

/// Java's JKS stores as PEM. An error gives the reason alone. As in Java, a store's checksum is verified only if its
/// password is given.
namespace weir::detail::loading {

// docs/options.md states these. They bound the time that the key derivation takes.
constexpr std::size_t max_jks_certificates = 10'000;
constexpr std::size_t max_jks_password_size = 1024;

bool is_jks(std::string_view bytes);

/// Returns the trusted certificates and, as Java does, the first of each key's chain.
expected<std::string> open_jks_trust_store(std::string_view bytes, const std::string& password);

/// Returns the first key that `key_password`, or else `password`, opens.
expected<pem_identity> open_jks_key_store(std::string_view bytes, const std::string& password,
                                          const std::string& key_password);

} // namespace weir::detail::loading
