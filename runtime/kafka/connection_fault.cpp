// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/kafka/connection_fault.hpp>

#include <weir/protocol/text.hpp>

#include <openssl/x509.h>
#include <re2/re2.h>
#include <spdlog/fmt/fmt.h>

namespace weir::detail::kafka {

namespace {

/// librdkafka's own advice is the same whatever is wrong with a certificate, so it is left out.
error explain_certificate(int code, const std::string& broker) {
  std::string_view cure = "the CA that signed it is not trusted; check ssl.ca.location or the trust store";
  if (code == X509_V_ERR_HOSTNAME_MISMATCH || code == X509_V_ERR_IP_ADDRESS_MISMATCH)
    cure = "it is for another host name; use a name that it lists";
  else if (code == X509_V_ERR_CERT_HAS_EXPIRED || code == X509_V_ERR_CERT_NOT_YET_VALID)
    cure = "it is not valid at this time; check its dates and this machine's clock";
  else if (code == X509_V_ERR_CERT_REVOKED || code == X509_V_ERR_UNABLE_TO_GET_CRL ||
           code == X509_V_ERR_CRL_HAS_EXPIRED)
    cure = "it is revoked, or ssl.crl.location has no current list of its CA";
  return {errc::tls_failed, fmt::format("TLS failed: the certificate of {} is refused ({}): {}", broker,
                                        X509_verify_cert_error_string(code), cure)};
}

error explain_login(const connection_fault& fault, const std::string& text) {
  constexpr library_version scram_from{2, 6, 1};
  if (RE2::PartialMatch(text, "(?i)unsupported sasl mechanism"))
    return {errc::login_failed, "login failed: the broker does not offer this sasl.mechanism: " + text};
  if (text.find("No worthy mechs") != std::string::npos)
    return {errc::login_failed,
            "login failed: Kerberos needs the GSSAPI plugin of Cyrus SASL, which is missing; Debian "
            "has it in libsasl2-modules-gssapi-mit: " +
                text};
  if (fault.mechanism.starts_with("SCRAM") && fault.version != library_version{} && fault.version < scram_from)
    return {errc::login_failed,
            fmt::format("login failed: librdkafka {} repeats its nonce in a SCRAM login, which Kafka 4 refuses as "
                        "invalid credentials even when the password is right; librdkafka {} or later cures that. With "
                        "an older broker, the user name or password is wrong: {}",
                        to_string(fault.version), to_string(scram_from), text)};
  if (fault.mechanism == "PLAIN" || fault.mechanism.starts_with("SCRAM"))
    return {errc::login_failed, "login failed: the user name or password is wrong: " + text};
  return {errc::login_failed, "login failed: " + text};
}

} // namespace

error explain(const connection_fault& fault) {
  static const auto& broker_form = *new RE2{R"(^(?:GroupCoordinator: )?(?:\w+://)?(\S+:\d+))"};
  static const auto& refused_client =
      *new RE2{"alert (bad certificate|certificate (required|unknown|expired|revoked)|unknown ca)"};
  static const auto& refused_login =
      *new RE2{"SASL authentication error|SASL [\\w-]+ mechanism handshake failed|Failed to initialize SASL"};
  const auto text = printable(fault.text);
  if (std::string broker; fault.x509_error != X509_V_OK)
    return explain_certificate(fault.x509_error, RE2::PartialMatch(text, broker_form, &broker) ? broker : "a broker");
  if (RE2::PartialMatch(text, refused_client))
    return {errc::tls_failed, "TLS failed: the broker wants a client certificate, with its chain, from a CA that it "
                              "trusts: " +
                                  text};
  if (RE2::PartialMatch(text, refused_login))
    return explain_login(fault, text);
  if (text.find("Failed to resolve") != std::string::npos)
    return {errc::unreachable, "name lookup failed: " + text};
  if (RE2::PartialMatch(text, "Disconnected.* in state APIVERSION_QUERY") &&
      text.find("security.protocol") == std::string::npos)
    return {errc::unreachable, text + "; the port may need another security.protocol"};
  return {errc::unreachable, text};
}

} // namespace weir::detail::kafka
