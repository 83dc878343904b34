// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/region/traffic.hpp>

/// A region's envelopes between two nodes. The form is part of the node protocol's version.
namespace weir::detail {

std::string pack_envelope(const envelope& message);
expected<envelope> unpack_envelope(std::string_view bytes);

} // namespace weir::detail
