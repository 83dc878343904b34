// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/protocol/commands.hpp>

/// What the commands for brokers and credentials make of a consumer's or a producer's settings.
namespace weir::detail {

expected<settings> with_brokers(const settings& present, const update_brokers_request& wanted);

/// Returns whether `live`, which answers for `next`, is another cluster. That is refused without a `start`.
expected<bool> check_cluster(const settings& present, const settings& next, const broker_list& live, place start);

/// Gives the settings with the credentials that their sources of properties have now.
expected<settings> with_credentials(const settings& present, const update_credentials_request& wanted,
                                    client_role role);

} // namespace weir::detail
