// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/oauth_token.hpp>
#include <weir/runtime/aws/credentials.hpp>

namespace weir::detail::aws {

/// The region in the name of an MSK broker, or an empty string.
std::string region_of_brokers(const std::string& brokers);

/// Makes MSK's token, which is a signed URL that nobody calls. It ends no later than the credentials do.
expected<oauth_token> msk_token(const std::string& region, const credentials& signer, timestamp now);

} // namespace weir::detail::aws
