// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/store/database.hpp>
#include <weir/runtime/store/store.hpp>

namespace weir::detail {

/// The most bytes in one key group's state.
inline constexpr std::size_t most_state_bytes = std::size_t{256} << 20U;

/// Opens a region, which is created if it is new, and refused if it was created with another layout. It keeps the last
/// `kept` complete checkpoints of each partition, and at least one.
expected<std::unique_ptr<checkpoint_store>> open_store(std::unique_ptr<sql::database> db, const region_layout& layout,
                                                       std::size_t kept);

} // namespace weir::detail
