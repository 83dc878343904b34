// SPDX-License-Identifier: Apache-2.0
#include "certificates.hpp"

#include "broker.hpp"
#include "process.hpp"

#include <weir/protocol/json_writer.hpp>

#include <openssl/pem.h>

#include <algorithm>

namespace weir::test {

namespace {

using detail::kafka::destroyer;
using bio_ptr = std::unique_ptr<BIO, destroyer<BIO_free>>;

std::string url_base64(const std::string& text) {
  const auto bytes = std::as_bytes(std::span{text});
  std::string encoded;
  append_text(encoded, blob{bytes.begin(), bytes.end()});
  std::erase(encoded, '=');
  std::ranges::replace(encoded, '+', '-');
  std::ranges::replace(encoded, '/', '_');
  return encoded;
}

} // namespace

std::string cert_file(const std::string& name) {
  return kafka_dir("-secure") + "/certs/" + name;
}

std::string short_lived_chain(std::chrono::seconds life) {
  const auto open = [](const char* name) { return bio_ptr{BIO_new_file(cert_file(name).c_str(), "r")}; };
  const std::unique_ptr<X509, destroyer<X509_free>> leaf{
      PEM_read_bio_X509(open("client.crt").get(), nullptr, nullptr, nullptr)};
  const std::unique_ptr<EVP_PKEY, destroyer<EVP_PKEY_free>> signer{
      PEM_read_bio_PrivateKey(open("intermediate.key").get(), nullptr, nullptr, nullptr)};
  BOOST_REQUIRE(leaf && signer);
  X509_gmtime_adj(X509_getm_notAfter(leaf.get()), life.count());
  const bio_ptr out{BIO_new(BIO_s_mem())};
  BOOST_REQUIRE(X509_sign(leaf.get(), signer.get(), EVP_sha256()) > 0 &&
                PEM_write_bio_X509(out.get(), leaf.get()) == 1);
  std::string text(BIO_ctrl_pending(out.get()), '\0');
  BIO_read(out.get(), text.data(), static_cast<int>(text.size()));
  return text + read_file(cert_file("intermediate.pem"));
}

std::string unsecured_token(const std::string& subject, std::chrono::sys_seconds expires) {
  return url_base64(R"({"alg":"none"})") + '.' +
         url_base64(R"({"sub":")" + subject + R"(","exp":)" + std::to_string(expires.time_since_epoch().count()) +
                    '}') +
         '.';
}

} // namespace weir::test
