// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

namespace weir::detail::loading {

/// Reads a file or a pipe of up to `limit` bytes. An error gives the reason alone, without the path.
expected<std::string> read_file(const std::string& path, std::size_t limit);

/// The same, but refuses pipes and devices, which could keep it waiting.
expected<std::string> read_regular_file(const std::string& path, std::size_t limit);

} // namespace weir::detail::loading
