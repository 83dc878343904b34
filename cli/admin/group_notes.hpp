// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/admin/group_report.hpp>

/// Sentences on what a group's figures do not show, or would make one believe wrongly.
namespace weir::cli {

/// Gives an empty text if there is nothing to say. Partitions in the same condition get the same words.
std::string note_on(const detail::partition_report& partition);

/// The notes on the group itself, and then those on its partitions, each said once.
std::vector<std::string> notes_on(const detail::group_report& report);

} // namespace weir::cli
