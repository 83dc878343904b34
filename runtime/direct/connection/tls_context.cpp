// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/direct/connection/tls_context.hpp>

#include <weir/config/detail/properties/strings.hpp>
#include <weir/runtime/direct/connection/transport_options.hpp>
#include <weir/runtime/kafka/trust_anchors.hpp>
#include <weir/runtime/kafka/version.hpp>

#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/x509v3.h>

#include <filesystem>

namespace weir::detail::direct {

namespace {

using certificate_ptr = std::unique_ptr<X509, openssl_deleter<X509_free>>;

std::unique_ptr<BIO, openssl_deleter<BIO_free>> pem_input(const std::string& pem) {
  return {BIO_new_mem_buf(pem.data(), static_cast<int>(pem.size())), {}};
}

/// Without this callback, OpenSSL would ask for the password on the terminal.
int give_key_password(char* out, int room, int /*is_writing*/, void* password) {
  const auto* text = static_cast<const std::string*>(password);
  if (text == nullptr || std::cmp_greater(text->size(), room))
    return -1;
  return static_cast<int>(text->copy(out, text->size()));
}

/// Empty if any of them is damaged.
std::vector<certificate_ptr> read_certificates(const std::string& pem, decltype(PEM_read_bio_X509)& read) {
  const auto input = pem_input(pem);
  std::vector<certificate_ptr> found;
  while (auto* next = read(input.get(), nullptr, give_key_password, nullptr))
    found.emplace_back(next);
  if (found.empty() || ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
    return {};
  ERR_clear_error();
  return found;
}

bool trust_certificates(SSL_CTX* context, const std::vector<certificate_ptr>& all) {
  return !all.empty() && std::ranges::all_of(all, [context](const certificate_ptr& next) {
    return X509_STORE_add_cert(SSL_CTX_get_cert_store(context), next.get()) == 1;
  });
}

bool trust_pem(SSL_CTX* context, const std::string& pem) {
  return trust_certificates(context, read_certificates(pem, PEM_read_bio_X509));
}

bool trust_location(SSL_CTX* context, const std::string& path) {
  std::error_code ignored;
  const bool is_folder = std::filesystem::is_directory(path, ignored);
  return SSL_CTX_load_verify_locations(context, is_folder ? nullptr : path.c_str(),
                                       is_folder ? path.c_str() : nullptr) == 1;
}

bool check_revocations(SSL_CTX* context, const std::string& path) {
  return SSL_CTX_load_verify_locations(context, path.c_str(), nullptr) == 1 &&
         X509_STORE_set_flags(SSL_CTX_get_cert_store(context), X509_V_FLAG_CRL_CHECK) == 1;
}

bool present_chain_pem(SSL_CTX* context, const std::string& pem) {
  const auto chain = read_certificates(pem, PEM_read_bio_X509_AUX);
  return !chain.empty() && SSL_CTX_use_certificate(context, chain.front().get()) == 1 &&
         SSL_CTX_clear_chain_certs(context) == 1 &&
         std::all_of(chain.begin() + 1, chain.end(), [context](const certificate_ptr& next) {
           return SSL_CTX_ctrl(context, SSL_CTRL_CHAIN_CERT, 1, next.get()) == 1;
         });
}

bool present_chain_file(SSL_CTX* context, const std::string& path) {
  return SSL_CTX_use_certificate_chain_file(context, path.c_str()) == 1;
}

bool use_key_file(SSL_CTX* context, const std::string& path) {
  return SSL_CTX_use_PrivateKey_file(context, path.c_str(), SSL_FILETYPE_PEM) == 1 &&
         SSL_CTX_check_private_key(context) == 1;
}

bool use_key_pem(SSL_CTX* context, const std::string& pem) {
  const std::unique_ptr<EVP_PKEY, openssl_deleter<EVP_PKEY_free>> key{PEM_read_bio_PrivateKey(
      pem_input(pem).get(), nullptr, give_key_password, SSL_CTX_get_default_passwd_cb_userdata(context))};
  return key && SSL_CTX_use_PrivateKey(context, key.get()) == 1 && SSL_CTX_check_private_key(context) == 1;
}

bool limit_ciphers(SSL_CTX* context, const std::string& list) {
  return SSL_CTX_set_cipher_list(context, list.c_str()) == 1;
}

/// OpenSSL's macros for the lists of curves and signature algorithms have C casts.
template <int Command>
bool limit_algorithms(SSL_CTX* context, const std::string& list) {
  auto copy = list;
  return SSL_CTX_ctrl(context, Command, 0, copy.data()) == 1;
}

/// In the order in which librdkafka applies them.
constexpr auto tls_properties = std::to_array<std::pair<const char*, bool (*)(SSL_CTX*, const std::string&)>>({
    {"ssl.cipher.suites", limit_ciphers},
    {"ssl.curves.list", limit_algorithms<SSL_CTRL_SET_GROUPS_LIST>},
    {"ssl.sigalgs.list", limit_algorithms<SSL_CTRL_SET_SIGALGS_LIST>},
    {"ssl.ca.location", trust_location},
    {"ssl.ca.pem", trust_pem},
    {"ssl.crl.location", check_revocations},
    {"ssl.certificate.location", present_chain_file},
    {"ssl.certificate.pem", present_chain_pem},
    {"ssl.key.location", use_key_file},
    {"ssl.key.pem", use_key_pem},
});

expected<void> apply_tls_properties(SSL_CTX* context, property_map properties) {
  if (const auto anchors = kafka::marked_trust_anchors(properties)) {
    if (!trust_certificates(context, read_certificates(*anchors, PEM_read_bio_X509_AUX)))
      return fail(errc::invalid_option, "the trust store cannot be used: " + take_openssl_error());
    properties.erase("ssl.ca.location");
    properties.erase("ssl.ca.pem");
  } else if (!properties.contains("ssl.ca.location") && !properties.contains("ssl.ca.pem")) {
    SSL_CTX_set_default_verify_paths(context); // If this fails, no broker is trusted.
  }
  for (const auto& [name, apply] : tls_properties) {
    ERR_clear_error();
    if (const auto given = properties.find(name); given != properties.end() && !apply(context, given->second))
      return fail(errc::invalid_option,
                  given->first + " cannot be used: " + take_openssl_error() +
                      (given->first.starts_with("ssl.key.")
                           ? "; is ssl.key.password wrong, or the key missing or not the certificate's?"
                           : ""));
  }
  return {};
}

/// Presents no certificate if the broker names the CAs that it trusts, and none of them has issued one of the chain.
int withhold_foreign_chain(SSL* session, void* /*unused*/) {
  const auto* wanted = SSL_get_client_CA_list(session);
  const auto* own = SSL_get_certificate(session);
  if (own == nullptr || sk_X509_NAME_num(wanted) < 1)
    return 1;
  const auto is_wanted = [wanted](const X509* certificate) {
    for (int i = 0; i < sk_X509_NAME_num(wanted); ++i)
      if (X509_NAME_cmp(sk_X509_NAME_value(wanted, i), X509_get_issuer_name(certificate)) == 0)
        return true;
    return false;
  };
  STACK_OF(X509)* chain = nullptr;
  SSL_ctrl(session, SSL_CTRL_GET_CHAIN_CERTS, 0, static_cast<void*>(&chain));
  bool is_accepted = is_wanted(own);
  for (int i = 0; i < sk_X509_num(chain); ++i)
    is_accepted = is_accepted || is_wanted(sk_X509_value(chain, i));
  if (!is_accepted)
    SSL_certs_clear(session);
  return 1;
}

} // namespace

expected<tls_context> tls_context::make(const settings& options) {
  tls_context result;
  result.context_.reset(SSL_CTX_new(TLS_client_method()));
  auto* const context = result.context_.get();
  if (context == nullptr)
    return fail(errc::invalid_option, "OpenSSL cannot be set up: " + take_openssl_error());
  result.verifies_host_ = loading::lower_case(options.property("ssl.endpoint.identification.algorithm")) != "none";
  const bool verifies = parse_switch_property(options.property("enable.ssl.certificate.verification")).value_or(true);
  SSL_CTX_set_verify(context, verifies ? SSL_VERIFY_PEER : SSL_VERIFY_NONE, nullptr);
  SSL_CTX_set_options(context, SSL_OP_NO_SSLv3);
  SSL_CTX_set_mode(context, SSL_MODE_ENABLE_PARTIAL_WRITE);
  // Both of a consumer's clients must be the same principal to the broker.
  if (kafka::loaded_version() >= library_version{2, 8, 0})
    SSL_CTX_set_cert_cb(context, withhold_foreign_chain, nullptr);
  auto password = options.property("ssl.key.password");
  SSL_CTX_set_default_passwd_cb(context, give_key_password);
  SSL_CTX_set_default_passwd_cb_userdata(context, &password);
  const auto applied = apply_tls_properties(context, options.properties);
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
  return applied.map([&] { return std::move(result); });
}

tls_session_ptr tls_context::new_session(std::string host) const {
  if (host.ends_with('.')) // Neither certificates nor SNI have the root's dot.
    host.pop_back();
  tls_session_ptr session{SSL_new(context_.get())};
  if (!session || host.empty()) // An empty name would switch the check off.
    return nullptr;
  SSL_set_connect_state(session.get());
  const auto number = host.substr(0, host.find('%'));
  in6_addr parsed{};
  if (inet_pton(AF_INET, number.c_str(), &parsed) == 1 || inet_pton(AF_INET6, number.c_str(), &parsed) == 1) {
    if (verifies_host_ && X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(session.get()), number.c_str()) != 1)
      return nullptr;
  } else if (SSL_ctrl(session.get(), SSL_CTRL_SET_TLSEXT_HOSTNAME, TLSEXT_NAMETYPE_host_name, host.data()) != 1 ||
             (verifies_host_ &&
              X509_VERIFY_PARAM_set1_host(SSL_get0_param(session.get()), host.data(), host.size()) != 1)) {
    return nullptr;
  }
  return session;
}

std::string take_openssl_error() {
  const auto code = ERR_get_error();
  ERR_clear_error();
  if (ERR_GET_LIB(code) == ERR_LIB_SYS)
    return std::generic_category().message(ERR_GET_REASON(code));
  const auto* reason = ERR_reason_error_string(code);
  return reason == nullptr ? "OpenSSL gives no reason" : reason;
}

} // namespace weir::detail::direct
