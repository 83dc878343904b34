// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/aws/credentials.hpp>
#include <weir/runtime/http/client.hpp>

namespace weir::detail::aws {

/// A role that a login assumes, and where it asks for that.
struct role {
  std::string arn;
  std::string session_name; ///< It is part of Kafka's principal, which must not change on a connection.
  std::string external_id;
  std::string region;
  std::string endpoint; ///< The URL of the Security Token Service.
};

/// aws-c-auth's own call for this can be given no region, and cannot be cancelled.
expected<credentials> assume_role(const role& wanted, const credentials& caller, http::client& via,
                                  const std::stop_token& stop);

} // namespace weir::detail::aws
