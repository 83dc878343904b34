// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <memory>

struct ssl_ctx_st;

namespace weir::detail {

/// The paths of a node's PEM files.
struct identity_paths {
  std::string certificate;
  std::string key;
  std::string ca;
  std::string ca_folder{}; ///< Only CAF's own option `capath` gives one.
};

using tls_context = std::shared_ptr<ssl_ctx_st>;

/// Makes a context in which each side needs a certificate from the CA. An error shows the paths in `named`.
expected<tls_context> load_identity(const identity_paths& files, const identity_paths& named, std::string key_password);

/// Copies the files into memory for the life of the process, and gives paths to the copies, once `load_identity` has
/// taken them.
expected<identity_paths> pin_identity(const identity_paths& named, const std::string& key_password);

} // namespace weir::detail
