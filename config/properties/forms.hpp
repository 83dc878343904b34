// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <string_view>

namespace weir::detail::loading {

/// Rewrites a value that Java or people spell otherwise. Brokers keep their schemes. An error is to follow the name.
expected<std::string> to_librdkafka_form(std::string_view name, std::string value);

} // namespace weir::detail::loading
