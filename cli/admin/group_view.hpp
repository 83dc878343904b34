// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/admin/lag_trend.hpp>

/// What `weir groups describe` prints. With a `trend`, it is the view of `--watch`.
namespace weir::cli {

/// One object for each partition.
std::string group_as_json(const detail::group_report& report, const detail::lag_trend* trend);

/// A summary, the partitions, the members, and notes on what the figures do not show. If that has more than `height`
/// lines, the partitions with the least lag are left out.
std::string group_as_text(const detail::group_report& report, const detail::lag_trend* trend, std::size_t width,
                          std::size_t height = SIZE_MAX);

} // namespace weir::cli
