// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/traffic.hpp>

/// The wire form of a region's envelopes between two nodes. A change to it needs a new version of the node protocol.
namespace weir::detail {

std::string pack_envelope(const envelope& message);
expected<envelope> unpack_envelope(std::string_view bytes);

} // namespace weir::detail
