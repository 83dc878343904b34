// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/aws/credentials.hpp>

namespace weir::detail::aws {

/// How long a signed request is valid.
constexpr std::chrono::seconds signature_life{900};

/// A GET request to one of AWS's services.
struct service_request {
  std::string service;
  std::string region;
  std::string host;
  std::string target; ///< The path and the query, percent-encoded.
};

/// Gives the request's target with a SigV4 signature in its query.
expected<std::string> presign(const service_request& wanted, const credentials& signer, timestamp time);

} // namespace weir::detail::aws
