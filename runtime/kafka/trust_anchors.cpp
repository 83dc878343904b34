// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/trust_anchors.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/runtime/kafka/handles.hpp>

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include <algorithm>

namespace weir::detail::kafka {

namespace {

using bio_ptr = std::unique_ptr<BIO, destroyer<BIO_free>>;
using x509_ptr = std::unique_ptr<X509, destroyer<X509_free>>;

/// Empty for a directory, and for a file that librdkafka will refuse.
std::string trust_store_text(const property_map& properties) {
  if (const auto pem = properties.find("ssl.ca.pem"); pem != properties.end())
    return pem->second;
  const auto path = properties.find("ssl.ca.location");
  return path == properties.end() ? "" : loading::read_regular_file(path->second, loading::max_store_size).value_or("");
}

std::vector<x509_ptr> certificates_in(const std::string& pem) {
  const bio_ptr input{BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size()))};
  std::vector<x509_ptr> found;
  ERR_set_mark(); // The text's end is an error, which librdkafka would report as its own.
  while (auto* next = PEM_read_bio_X509_AUX(input.get(), nullptr, nullptr, nullptr))
    found.emplace_back(next);
  ERR_pop_to_mark();
  return found;
}

bool is_trusted_by(X509_STORE& store, const x509_ptr& certificate) {
  const std::unique_ptr<X509_STORE_CTX, destroyer<X509_STORE_CTX_free>> check{X509_STORE_CTX_new()};
  if (!check || X509_STORE_CTX_init(check.get(), &store, certificate.get(), nullptr) != 1)
    return true; // When in doubt, assume the less safe case.
  X509_STORE_CTX_set_flags(check.get(), X509_V_FLAG_NO_CHECK_TIME);
  return X509_verify_cert(check.get()) != 0;
}

} // namespace

std::optional<std::string> marked_trust_anchors(const property_map& properties) {
  const auto all = certificates_in(trust_store_text(properties));
  const auto has_issuer = [&](const x509_ptr& subject) {
    return std::ranges::any_of(
        all, [&](const x509_ptr& issuer) { return X509_check_issued(issuer.get(), subject.get()) == X509_V_OK; });
  };
  if (std::ranges::all_of(all, has_issuer))
    return std::nullopt;
  const bio_ptr output{BIO_new(BIO_s_mem())};
  for (const auto& next : all) {
    X509_add1_trust_object(next.get(), OBJ_nid2obj(NID_server_auth));
    PEM_write_bio_X509_AUX(output.get(), next.get());
  }
  std::string text(BIO_ctrl_pending(output.get()), '\0');
  BIO_read(output.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

bool trusts_only_private_cas(const property_map& properties) {
  constexpr std::size_t max_private_cas = 20;
  const auto all = certificates_in(trust_store_text(properties));
  const bool has_two_stores = properties.contains("ssl.ca.pem") && properties.contains("ssl.ca.location");
  if (all.empty() || all.size() > max_private_cas || has_two_stores)
    return false;
  ERR_set_mark();
  const std::unique_ptr<X509_STORE, destroyer<X509_STORE_free>> system{X509_STORE_new()};
  const bool is_private = system && X509_STORE_set_default_paths(system.get()) == 1 &&
                          std::ranges::none_of(all, [&](const x509_ptr& next) { return is_trusted_by(*system, next); });
  ERR_pop_to_mark();
  return is_private;
}

} // namespace weir::detail::kafka
