// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <chrono>
#include <optional>

#include <string_view>

namespace weir::detail::loading {

/// Rewrites a value that Java or people spell otherwise. Brokers keep their schemes. An error is to follow the name.
expected<std::string> to_librdkafka_form(std::string_view name, std::string value);

/// The duration in a lower-case `by_duration:PnDTnHnMnS`, which only Weir carries out. Nothing for any other value.
std::optional<std::chrono::milliseconds> parse_by_duration(const std::string& value);

} // namespace weir::detail::loading
