// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/node_identity.hpp>

#include <weir/config/properties/files.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/memory_file.hpp>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <list>
#include <memory>
#include <mutex>

namespace weir::detail {

namespace {

expected<void> try_loading(const identity_paths& copies, const identity_paths& named, std::string key_password) {
  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  SSL_CTX_set_default_passwd_cb_userdata(context.get(), key_password.data()); // OpenSSL would ask the terminal.
  std::string problem;
  if (SSL_CTX_use_certificate_chain_file(context.get(), copies.certificate.c_str()) != 1)
    problem = named.certificate + " holds no PEM certificate";
  else if (SSL_CTX_use_PrivateKey_file(context.get(), copies.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
           SSL_CTX_check_private_key(context.get()) != 1)
    problem = named.key + " holds no PEM key for " + named.certificate + ", or one that needs another password";
  else if (SSL_CTX_load_verify_locations(context.get(), copies.ca.c_str(), nullptr) != 1)
    problem = named.ca + " holds no PEM certificate of a CA";
  ERR_clear_error();
  return problem.empty() ? expected<void>{} : fail(errc::invalid_option, printable(problem));
}

} // namespace

expected<identity_paths> pin_identity(const identity_paths& files, const std::string& key_password) {
  static std::mutex mutex;
  static auto& pinned = *new std::list<memory_file>;
  std::list<memory_file> copies;
  auto paths = files;
  for (auto* path : {&paths.certificate, &paths.key, &paths.ca}) {
    if (path->empty())
      return fail(errc::invalid_option, "mutual TLS needs all three of a certificate, its key and a CA");
    auto copy = loading::read_file(*path, std::size_t{1} << 20U).and_then(memory_file::make);
    if (!copy)
      return fail(errc::invalid_option, printable(*path + ": " + copy.error().message));
    *path = copies.emplace_back(std::move(*copy)).path();
  }
  return try_loading(paths, files, key_password).map([&] {
    const std::scoped_lock lock{mutex};
    pinned.splice(pinned.end(), copies);
    return paths;
  });
}

} // namespace weir::detail
