// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/store.hpp>

#include <string_view>

namespace weir::detail {

/// Tells one partition's checkpoints apart, whoever wrote them.
struct checkpoint_name {
  owner_number owner{};
  checkpoint_number number{};

  friend bool operator==(checkpoint_name, checkpoint_name) = default;
};

inline std::optional<checkpoint_name> name_of(const std::optional<checkpoint_mark>& mark) {
  return mark ? std::optional{checkpoint_name{mark->owner, mark->number}} : std::nullopt;
}

/// Adds to a `start_marker`'s text, as in `weir1;start=beginning;partitions=8;region=e40c292c;checkpoint=3.17`.
std::string with_checkpoint(const std::string& metadata, std::string_view region, checkpoint_name name);

/// Gives nothing for the metadata of another region, or of another program.
std::optional<checkpoint_name> named_checkpoint(std::string_view metadata, std::string_view region);

} // namespace weir::detail
