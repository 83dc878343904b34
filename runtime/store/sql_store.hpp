// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/region_options.hpp>
#include <weir/runtime/store/database.hpp>
#include <weir/runtime/store/store.hpp>

namespace weir::detail {

/// The most bytes in one key group's state.
inline constexpr std::size_t max_state_bytes = std::size_t{256} << 20U;

/// Opens a region, which is refused if it was created with another layout. It keeps the last
/// `kept` complete checkpoints of each partition, and at least one.
expected<std::unique_ptr<checkpoint_store>> open_store(std::unique_ptr<sql::database> db, const region_layout& layout,
                                                       std::size_t kept,
                                                       sql::if_missing missing = sql::if_missing::create);

/// Lists the regions in a database, and creates no table.
expected<std::vector<region_layout>> list_regions(sql::database& db);

inline bool is_url(const store_address& address) {
  return address.text.find("://") != std::string::npos;
}

expected<std::unique_ptr<sql::database>> open_database(const store_address& address, std::chrono::milliseconds timeout,
                                                       sql::if_missing missing = sql::if_missing::create);

} // namespace weir::detail
