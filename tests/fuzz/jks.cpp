// SPDX-License-Identifier: Apache-2.0
#include "invariant.hpp"

#include <weir/config/detail/properties/jks.hpp>

#include <openssl/err.h>

using namespace weir::detail::loading;
using weir::fuzz::require;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const auto bytes = weir::fuzz::text_of(data, size);
  // Without the store's password no checksum is verified, so changed bytes reach the certificates and the key.
  const auto trusted = open_jks_trust_store(bytes, "");
  require(!trusted || trusted->starts_with("-----BEGIN CERTIFICATE-----\n"), "a trust store gives certificates");
  const auto identity = open_jks_key_store(bytes, "", "key-secret");
  require(!identity || (identity->key.starts_with("-----BEGIN PRIVATE KEY-----\n") && !identity->chain.empty()),
          "a key store gives a key and its chain");
  const auto checked = open_jks_trust_store(bytes, "store-secret");
  require(!checked || (trusted && *checked == *trusted), "the password changes nothing of the content");
  require(ERR_peek_error() == 0, "OpenSSL's queue of errors stays empty");
  return 0;
}
