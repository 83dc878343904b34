// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>

namespace weir::detail {

/// Refuses a command's list of brokers if logging in there could give a password or a token to a stranger. A client
/// logs in before it learns the cluster's id, so this comes before any connection.
expected<void> check_login_targets(const settings& present, const std::string& brokers);

} // namespace weir::detail
