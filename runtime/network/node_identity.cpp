// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/network/node_identity.hpp>

#include <weir/config/detail/properties/files.hpp>
#include <weir/protocol/text.hpp>
#include <weir/runtime/base/memory_file.hpp>

#include <openssl/err.h>
#include <openssl/ssl.h>

#include <list>
#include <memory>
#include <mutex>

namespace weir::detail {

expected<tls_context> load_identity(const identity_paths& files, const identity_paths& named,
                                    std::string key_password) {
  tls_context context{SSL_CTX_new(TLS_method()), SSL_CTX_free};
  if (!context)
    return fail(errc::tls_failed, "OpenSSL cannot make a context");
  const auto or_null = [](const std::string& path) { return path.empty() ? nullptr : path.c_str(); };
  SSL_CTX_set_default_passwd_cb_userdata(context.get(), key_password.data()); // OpenSSL would ask the terminal.
  std::string problem;
  if (SSL_CTX_use_certificate_chain_file(context.get(), files.certificate.c_str()) != 1)
    problem = named.certificate + " holds no PEM certificate";
  else if (SSL_CTX_use_PrivateKey_file(context.get(), files.key.c_str(), SSL_FILETYPE_PEM) != 1 ||
           SSL_CTX_check_private_key(context.get()) != 1)
    problem = named.key + " holds no PEM key for " + named.certificate + ", or one that needs another password";
  else if (SSL_CTX_load_verify_locations(context.get(), or_null(files.ca), or_null(files.ca_folder)) != 1)
    problem = named.ca + " holds no PEM certificate of a CA";
  SSL_CTX_set_default_passwd_cb_userdata(context.get(), nullptr);
  ERR_clear_error();
  if (!problem.empty())
    return fail(errc::invalid_option, printable(problem));
  SSL_CTX_set_verify(context.get(), SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
  SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION);
  SSL_CTX_set_num_tickets(context.get(), 0);
  // Without renegotiation a write never has to read, so one thread can write while another waits for input.
  SSL_CTX_set_options(context.get(), SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_mode(context.get(), SSL_MODE_ENABLE_PARTIAL_WRITE);
  SSL_CTX_set_read_ahead(context.get(), 1);
  return context;
}

expected<identity_paths> pin_identity(const identity_paths& named, const std::string& key_password) {
  static std::mutex mutex;
  static auto& pinned = *new std::list<memory_file>;
  std::list<memory_file> copies;
  auto paths = named;
  for (auto* path : {&paths.certificate, &paths.key, &paths.ca}) {
    if (path->empty())
      return fail(errc::invalid_option, "mutual TLS needs all three of a certificate, its key and a CA");
    auto copy = loading::read_file(*path, std::size_t{1} << 20U).and_then(memory_file::make);
    if (!copy)
      return fail(errc::invalid_option, printable(*path + ": " + copy.error().message));
    *path = copies.emplace_back(std::move(*copy)).path();
  }
  return load_identity(paths, named, key_password).map([&](const tls_context& /*usable*/) {
    const std::scoped_lock lock{mutex};
    pinned.splice(pinned.end(), copies);
    return paths;
  });
}

} // namespace weir::detail
