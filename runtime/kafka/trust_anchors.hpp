// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir::detail::kafka {

/// Java trusts each certificate of a trust store, but OpenSSL only a root, or one that is marked as trusted. If the
/// store that `properties` name has a certificate without its issuer, this returns all of it, marked, as PEM.
std::optional<std::string> marked_trust_anchors(const property_map& properties);

/// Whether `properties` name a trust store that holds only private CAs. A public CA vouches for anybody who has a
/// domain. A CA counts as public if the system trusts it, or if it comes in a bundle of many.
bool trusts_only_private_cas(const property_map& properties);

} // namespace weir::detail::kafka
