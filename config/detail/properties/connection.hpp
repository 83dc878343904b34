// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>

namespace weir::detail::loading {

/// Removes the schemes of the brokers, unless one asks for TLS that the settings do not give.
expected<void> translate_brokers(draft& target);

/// Drops `client.dns.lookup` where librdkafka lacks it, but does what it asks for.
expected<void> translate_dns_lookup(draft& target, const client_library& library);

/// Leaves only assignors that librdkafka has, and can use together.
expected<void> translate_assignors(draft& target);

} // namespace weir::detail::loading
