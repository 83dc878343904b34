// SPDX-License-Identifier: Apache-2.0
#include "unit/properties/workspace.hpp"

#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>

using namespace weir;
using namespace weir::detail;
using namespace weir::test;

namespace {

std::string bytes_written(const auto& write) {
  const std::shared_ptr<BIO> memory{BIO_new(BIO_s_mem()), BIO_free};
  BOOST_TEST_REQUIRE(write(memory.get()) == 1);
  std::string bytes(BIO_ctrl_pending(memory.get()), '\0');
  BIO_read(memory.get(), bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

std::shared_ptr<EVP_PKEY> new_key() {
  const std::shared_ptr<EVP_PKEY_CTX> context{EVP_PKEY_CTX_new_id(EVP_PKEY_ED25519, nullptr), EVP_PKEY_CTX_free};
  EVP_PKEY* key = nullptr;
  EVP_PKEY_keygen_init(context.get());
  EVP_PKEY_keygen(context.get(), &key);
  return {key, EVP_PKEY_free};
}

struct party {
  explicit party(const char* name, const party* issuer = nullptr) {
    const auto& signer = issuer ? *issuer : *this;
    X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate.get()), "CN", MBSTRING_ASC,
                               reinterpret_cast<const unsigned char*>(name), -1, -1, 0);
    X509_set_issuer_name(certificate.get(), X509_get_subject_name(signer.certificate.get()));
    X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
    X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
    X509_set_pubkey(certificate.get(), key.get());
    X509_sign(certificate.get(), signer.key.get(), nullptr);
    pem = bytes_written([&](BIO* out) { return PEM_write_bio_X509(out, certificate.get()); });
    key_pem = bytes_written(
        [&](BIO* out) { return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0, nullptr, nullptr); });
  }

  std::shared_ptr<EVP_PKEY> key = new_key();
  std::shared_ptr<X509> certificate{X509_new(), X509_free};
  std::string pem;
  std::string key_pem;
};

std::string pkcs12_of(const char* password, const party* owner, std::initializer_list<const party*> others) {
  const std::shared_ptr<STACK_OF(X509)> list{sk_X509_new_null(), [](auto* stack) { sk_X509_free(stack); }};
  for (const auto* other : others)
    sk_X509_push(list.get(), other->certificate.get());
  const std::shared_ptr<PKCS12> store{PKCS12_create(password, nullptr, owner ? owner->key.get() : nullptr,
                                                    owner ? owner->certificate.get() : nullptr, list.get(), 0, 0, 0, 0,
                                                    0),
                                      PKCS12_free};
  return bytes_written([&](BIO* out) { return i2d_PKCS12_bio(out, store.get()); });
}

std::string continued(std::string_view lines) {
  std::string text;
  for (const char c : lines)
    text += c == '\n' ? std::string{" \\\n  "} : std::string{c};
  return text + '\n';
}

struct store_workspace : workspace {
  store_workspace() {
    sources.application_dir = file("");
    write("keys", pkcs12_of("sesame", &leaf, {&root, &stranger, &middle}));
    write("trust", pkcs12_of("sesame", nullptr, {&root, &stranger}));
    write("both.pem", leaf.key_pem + leaf.pem);
    write("old.jks", "\xce\xce\xce\xce");
  }

  party root{"root"};
  party middle{"middle", &root};
  party leaf{"leaf", &middle};
  party stranger{"stranger"};
};

} // namespace

BOOST_FIXTURE_TEST_SUITE(property_stores, store_workspace)

BOOST_AUTO_TEST_CASE(a_pkcs12_key_store_gives_its_key_and_its_chain_from_the_leaf_up) {
  write("secrets/ssl.keystore.password", "sesame\n");
  sources.secrets_dir = file("secrets");
  for (const std::string type : {"", "pkcs12", "JKS"})
    BOOST_TEST(
        settings_of("ssl.keystore.location={applicationDir}keys\nssl.key.password=sesame\nssl.keystore.type=" + type) ==
        "ssl.certificate.pem=" + leaf.pem + middle.pem + root.pem + "|ssl.key.pem=" + leaf.key_pem);
  BOOST_TEST(ERR_peek_error() == 0U);
}

BOOST_AUTO_TEST_CASE(a_pkcs12_trust_store_gives_all_its_certificates) {
  BOOST_TEST(settings_of("ssl.truststore.location={applicationDir}trust\nssl.truststore.password=sesame") ==
             "ssl.ca.pem=" + root.pem + stranger.pem);
  for (const char* none : {"", static_cast<const char*>(nullptr)}) {
    write("open", pkcs12_of(none, nullptr, {&root}));
    BOOST_TEST(settings_of("ssl.truststore.location={applicationDir}open") == "ssl.ca.pem=" + root.pem);
  }
}

BOOST_AUTO_TEST_CASE(pem_stores_stay_files) {
  const auto both = file("both.pem");
  BOOST_TEST(settings_of("ssl.truststore.type=PEM\nssl.key.password=p\nssl.truststore.location=" + both +
                         "\nssl.keystore.location=" + both) == "ssl.ca.location=" + both +
                                                                   "|ssl.certificate.location=" + both +
                                                                   "|ssl.key.location=" + both + "|ssl.key.password=p");
}

BOOST_AUTO_TEST_CASE(inline_pem_gets_its_line_ends_back) {
  BOOST_TEST(settings_of("ssl.keystore.key=" + continued(leaf.key_pem) + "ssl.keystore.certificate.chain=" +
                         continued(leaf.pem + middle.pem) + "ssl.truststore.certificates=" + continued(root.pem)) ==
             "ssl.ca.pem=" + root.pem + "|ssl.certificate.pem=" + leaf.pem + middle.pem +
                 "|ssl.key.pem=" + leaf.key_pem);
  const std::string sealed =
      "-----BEGIN X-----\nProc-Type: 4,ENCRYPTED\nDEK-Info: DES-EDE3-CBC,0123456789ABCDEF\n\nABCD\n-----END X-----\n";
  BOOST_TEST(value_in("ssl.key.pem=" + continued(sealed), "ssl.key.pem") == sealed);
  BOOST_TEST(refuses("ssl.ca.pem=" + continued(root.pem + leaf.pem.substr(0, 100)), "is not complete PEM"));
}

BOOST_AUTO_TEST_CASE(a_better_source_replaces_a_store_in_any_form) {
  sources.properties = {{"ssl.ca.pem", root.pem}};
  BOOST_TEST(settings_of("ssl.truststore.location={applicationDir}old.jks\nssl.truststore.type=JKS") ==
             "ssl.ca.pem=" + root.pem);
  sources.properties = {{"ssl.truststore.location", file("both.pem")}};
  BOOST_TEST(settings_of("ssl.ca.pem=" + continued(root.pem)) == "ssl.ca.location=" + file("both.pem"));
}

BOOST_AUTO_TEST_CASE(a_store_that_cannot_be_used_is_named_with_its_line) {
  write("junk", "junk");
  for (const auto& [text, part] : std::initializer_list<std::pair<std::string, const char*>>{
           {"keys\nssl.keystore.password=other", "the password is wrong; see ssl.keystore.password"},
           {"keys", "it needs a password"},
           {"trust\nssl.keystore.password=sesame", "no private key"},
           {"none", "No such file"},
           {"junk", "neither PEM nor PKCS12"},
           {"old.jks", "keytool -importkeystore -srckeystore"},
           {"both.pem\nssl.key.location=/other", "give different values"}}) {
    BOOST_TEST(refuses("ssl.keystore.location={applicationDir}" + text, part));
    BOOST_TEST(refuses("ssl.keystore.location={applicationDir}" + text, "client.properties:1: ssl.keystore.location"));
  }
  BOOST_TEST(refuses("ssl.truststore.location=none\nssl.truststore.type=JKS",
                     ":1: ssl.truststore.location 'none' cannot be opened"));
  BOOST_TEST(refuses("ssl.keystore.location=none\nssl.keystore.type=PKCS11", "must be PEM, PKCS12 or JKS"));
  BOOST_TEST(refuses("ssl.ca.location=none", ":1: ssl.ca.location 'none' cannot be opened"));
}

BOOST_AUTO_TEST_SUITE_END()
