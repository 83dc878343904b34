// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

/// How the stages of a region may change. The functions throw `sql::failure`.
namespace weir::detail {

/// Cuts the kind off a stage's name in the store.
inline std::string_view without_kind(std::string_view stored_name) {
  return stored_name.substr(0, stored_name.rfind('/'));
}

/// Gives `stored` with the new stages of `wanted`. It refuses to leave out a stored stage. A wanted stage that has an
/// id already, because its region is running, must keep that id.
region_layout with_stages_of(region_layout stored, const region_layout& wanted);

/// Refuses to go on unless the store still has the stages that a member runs with.
void require_same_stages(const region_layout& stored, const region_layout& running);

/// Both take names without their kind.
void rename_stage(region_layout& layout, const std::string& from, const std::string& to);
void remove_stage(region_layout& layout, const std::string& name);

} // namespace weir::detail
