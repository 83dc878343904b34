// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <openssl/err.h>
#include <openssl/pem.h>

#include <memory>
#include <string>

/// What the readers of PKCS12 and JKS stores need of OpenSSL.
namespace weir::detail::loading {

template <auto Free>
struct freeing {
  void operator()(auto* handle) const { Free(handle); }
};

template <class T, auto Free>
using owned = std::unique_ptr<T, freeing<Free>>;

using certificate_ptr = owned<X509, X509_free>;
using key_ptr = owned<EVP_PKEY, EVP_PKEY_free>;

/// Removes what its scope adds to OpenSSL's error queue, which librdkafka would report as its own failure.
struct openssl_error_scope {
  openssl_error_scope() { ERR_set_mark(); }
  openssl_error_scope(const openssl_error_scope&) = delete;
  openssl_error_scope& operator=(const openssl_error_scope&) = delete;
  ~openssl_error_scope() { ERR_pop_to_mark(); }
};

/// Reads DER with one of OpenSSL's `d2i_` functions. The caller owns the result, which is null for other bytes.
template <class T>
T* decode_der(T* (*decode)(T**, const unsigned char**, long), std::string_view bytes) {
  const auto* start = reinterpret_cast<const unsigned char*>(bytes.data());
  return decode(nullptr, &start, static_cast<long>(bytes.size()));
}

std::string written_pem(const auto& write) {
  const owned<BIO, BIO_free> memory{BIO_new(BIO_s_mem())};
  write(memory.get());
  std::string text(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

inline std::string certificate_pem(const certificate_ptr& certificate) {
  return written_pem([&](BIO* out) { PEM_write_bio_X509(out, certificate.get()); });
}

inline std::string key_pem(const key_ptr& key) {
  return written_pem(
      [&](BIO* out) { PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr); });
}

} // namespace weir::detail::loading
