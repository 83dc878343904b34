// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/pool/work_request.hpp>

namespace weir::detail {

/// These encode a pool's work requests and results for another node. The form is part of the node protocol's version.
std::string pack_work_request(const work_request& work);
expected<work_request> unpack_work_request(std::string_view bytes);
std::string pack_result(const work_result& result);
expected<work_result> unpack_result(std::string_view bytes);

} // namespace weir::detail
