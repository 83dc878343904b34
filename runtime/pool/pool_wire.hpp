// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/pool/parcel.hpp>

namespace weir::detail {

/// A pool's parcels and their results between two nodes. The form is part of the node protocol's version.
std::string pack_parcel(const parcel& work);
expected<parcel> unpack_parcel(std::string_view bytes);
std::string pack_result(const parcel_result& result);
expected<parcel_result> unpack_result(std::string_view bytes);

} // namespace weir::detail
