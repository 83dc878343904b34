// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

#include <string_view>

namespace weir::detail {

/// Appends a checkpoint's name to a commit's metadata, as in
/// `weir1;start=beginning;partitions=8;region=e40c292c;checkpoint=3.17`.
std::string with_checkpoint(const std::string& metadata, std::string_view region, checkpoint_name name);

/// The checkpoint that a commit's metadata names. Returns nothing if another region or program has made the commit.
std::optional<checkpoint_name> named_checkpoint(std::string_view metadata, std::string_view region);

/// Whether a region of any name has made the commit.
bool is_region_commit(std::string_view metadata);

/// The field by which the commit of a task's lead says how far the task has come; see `task_capture::clock`. It is
/// empty if there is no such place.
std::string clock_field(const std::string& clock);
std::string named_clock(std::string_view metadata);

} // namespace weir::detail
