// SPDX-License-Identifier: Apache-2.0
#include <weir/config/detail/properties/pkcs12.hpp>

#include <weir/config/detail/properties/pem.hpp>

#include <openssl/pkcs12.h>
#include <openssl/provider.h>

#include <algorithm>
#include <memory>
#include <vector>

namespace weir::detail::loading {

namespace {

void free_safes(STACK_OF(PKCS7) * safes) {
  sk_PKCS7_pop_free(safes, PKCS7_free);
}

void free_bags(STACK_OF(PKCS12_SAFEBAG) * bags) {
  sk_PKCS12_SAFEBAG_pop_free(bags, PKCS12_SAFEBAG_free);
}

using store_ptr = owned<PKCS12, PKCS12_free>;
using provider_ptr = owned<OSSL_PROVIDER, OSSL_PROVIDER_unload>;
using bags_ptr = owned<STACK_OF(PKCS12_SAFEBAG), free_bags>;

/// Loads the ciphers for opening a store. Stores from Java 8 and OpenSSL 1 need RC2, and a context of their own keeps
/// that cipher from the rest of the process.
struct store_ciphers {
  owned<OSSL_LIB_CTX, OSSL_LIB_CTX_free> context{OSSL_LIB_CTX_new()};
  provider_ptr current{OSSL_PROVIDER_load(context.get(), "default")};
  provider_ptr legacy{OSSL_PROVIDER_load(context.get(), "legacy")};
};

struct store_content {
  std::vector<certificate_ptr> certificates;
  key_ptr key;
};

store_ptr decode_store(std::string_view bytes) {
  return store_ptr{decode_der(d2i_PKCS12, bytes)};
}

/// `PKCS12_parse` takes neither a context nor a second password, so the store is walked here.
bags_ptr open_safe(PKCS7* safe, const char* password, const store_ciphers& ciphers) {
  if (PKCS7_type_is_data(safe))
    return bags_ptr{PKCS12_unpack_p7data(safe)};
  if (!PKCS7_type_is_encrypted(safe) || !safe->d.encrypted || !safe->d.encrypted->enc_data->enc_data)
    return nullptr;
  const auto* sealed = safe->d.encrypted->enc_data;
  return bags_ptr{static_cast<STACK_OF(PKCS12_SAFEBAG)*>(
      PKCS12_item_decrypt_d2i_ex(sealed->algorithm, ASN1_ITEM_rptr(PKCS12_SAFEBAGS), password, -1, sealed->enc_data, 1,
                                 ciphers.context.get(), nullptr))};
}

key_ptr open_key(const PKCS12_SAFEBAG* bag, const char* password, const store_ciphers& ciphers) {
  if (PKCS12_SAFEBAG_get_nid(bag) == NID_keyBag)
    return key_ptr{EVP_PKCS82PKEY(PKCS12_SAFEBAG_get0_p8inf(bag))};
  if (PKCS12_SAFEBAG_get_nid(bag) != NID_pkcs8ShroudedKeyBag)
    return nullptr;
  const owned<PKCS8_PRIV_KEY_INFO, PKCS8_PRIV_KEY_INFO_free> info{
      PKCS12_decrypt_skey_ex(bag, password, -1, ciphers.context.get(), nullptr)};
  return key_ptr{info ? EVP_PKCS82PKEY(info.get()) : nullptr};
}

expected<store_content> open_store(std::string_view bytes, const std::string& given, const std::string& key_password) {
  const store_ciphers ciphers;
  const auto store = decode_store(bytes);
  const owned<STACK_OF(PKCS7), free_safes> safes{store ? PKCS12_unpack_authsafes(store.get()) : nullptr};
  if (!safes)
    return fail(errc::invalid_option, "it is neither PEM nor PKCS12");
  const auto fits = [&](const char* candidate) {
    return !PKCS12_mac_present(store.get()) || PKCS12_verify_mac(store.get(), candidate, candidate ? -1 : 0) == 1;
  };
  // The format tells an empty password from none.
  const char* password = given.empty() && !fits("") ? nullptr : given.c_str();
  if (!fits(password))
    return fail(errc::invalid_option, given.empty() ? "it needs a password" : "the password is wrong");
  store_content content;
  for (int i = 0; i < sk_PKCS7_num(safes.get()); ++i) {
    const auto bags = open_safe(sk_PKCS7_value(safes.get(), i), password, ciphers);
    if (!bags)
      return fail(errc::invalid_option, "the password is wrong, or OpenSSL lacks the store's cipher");
    for (int j = 0; j < sk_PKCS12_SAFEBAG_num(bags.get()); ++j) {
      const auto* bag = sk_PKCS12_SAFEBAG_value(bags.get(), j);
      if (certificate_ptr certificate{PKCS12_SAFEBAG_get1_cert(bag)})
        content.certificates.push_back(std::move(certificate));
      for (const char* candidate : {password, key_password.c_str()})
        if (!content.key)
          content.key = open_key(bag, candidate, ciphers);
    }
  }
  return content;
}

/// Returns the key's certificate and its issuers, as PEM. A store keeps no order, and may hold unrelated certificates.
std::string take_chain(store_content& content) {
  auto& rest = content.certificates;
  std::string chain;
  auto next = std::ranges::find_if(
      rest, [&](const auto& leaf) { return X509_check_private_key(leaf.get(), content.key.get()) == 1; });
  while (next != rest.end()) {
    const auto last = std::move(*next);
    rest.erase(next);
    chain += certificate_pem(last);
    std::erase_if(rest, [&](const auto& other) { return X509_cmp(other.get(), last.get()) == 0; });
    next = std::ranges::find_if(rest, [&](const auto& issuer) {
      return X509_NAME_cmp(X509_get_subject_name(issuer.get()), X509_get_issuer_name(last.get())) == 0 &&
             X509_verify(last.get(), X509_get0_pubkey(issuer.get())) == 1;
    });
  }
  return chain;
}

} // namespace

bool is_pkcs12(std::string_view bytes) {
  const openssl_error_scope errors;
  return decode_store(bytes) != nullptr;
}

expected<std::string> open_trust_store(std::string_view bytes, const std::string& password) {
  const openssl_error_scope errors;
  const auto content = open_store(bytes, password, password);
  if (!content)
    return fail(content.error());
  if (content->certificates.empty())
    return fail(errc::invalid_option, "it holds no certificate");
  std::string pem;
  for (const auto& certificate : content->certificates)
    pem += certificate_pem(certificate);
  return pem;
}

expected<pem_identity> open_key_store(std::string_view bytes, const std::string& password,
                                      const std::string& key_password) {
  const openssl_error_scope errors;
  auto content = open_store(bytes, password, key_password);
  if (!content)
    return fail(content.error());
  if (!content->key)
    return fail(errc::invalid_option, "it holds no private key, or ssl.key.password does not fit it");
  auto chain = take_chain(*content);
  if (chain.empty())
    return fail(errc::invalid_option, "it holds no certificate for its key");
  return pem_identity{key_pem(content->key), std::move(chain)};
}

} // namespace weir::detail::loading
