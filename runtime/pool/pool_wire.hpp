// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/pool/work_request.hpp>

namespace weir::detail {

/// These encode a pool's orders and its nodes' reports for another node. The form is part of the node protocol's
/// version.
std::string pack_work_order(const work_order& order);
expected<work_order> unpack_work_order(std::string_view bytes);
std::string pack_work_report(const work_report& report);
expected<work_report> unpack_work_report(std::string_view bytes);

} // namespace weir::detail
