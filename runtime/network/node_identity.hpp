// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

namespace weir::detail {

/// The paths of a node's PEM files.
struct identity_paths {
  std::string certificate;
  std::string key;
  std::string ca;
};

/// Copies the files into memory for the life of the process, and gives paths to the copies, once OpenSSL has loaded
/// them as CAF will.
expected<identity_paths> pin_identity(const identity_paths& files, const std::string& key_password);

} // namespace weir::detail
