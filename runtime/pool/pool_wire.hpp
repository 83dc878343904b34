// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/pool/work_request.hpp>

namespace weir::detail {

/// A pool's parcels and their results between two nodes. The form is part of the node protocol's version.
std::string pack_work_request(const work_request& work);
expected<work_request> unpack_work_request(std::string_view bytes);
std::string pack_result(const work_result& result);
expected<work_result> unpack_result(std::string_view bytes);

} // namespace weir::detail
