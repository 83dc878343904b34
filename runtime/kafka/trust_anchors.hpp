// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir::detail::kafka {

/// Java trusts each certificate of a trust store, but OpenSSL only a root, or one that is marked as trusted. If the
/// store that `properties` name has a certificate without its issuer, this returns all of it, marked, as PEM.
std::optional<std::string> marked_trust_anchors(const property_map& properties);

} // namespace weir::detail::kafka
