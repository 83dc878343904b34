// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/commands.hpp>
#include <weir/protocol/error.hpp>
#include <weir/runtime/control/json_query.hpp>

#include <string_view>

namespace weir::detail {

using any_request = std::variant<command, commit_request, stop_request, status_request, brokers_request, json_query>;

inline constexpr std::size_t max_command_depth = 16;

/// Reads one JSON document. It checks the form; whether the request fits the consumer is for `prepare` to say. An error
/// never quotes a value that could be a secret.
expected<any_request> decode_request(std::string_view text);

} // namespace weir::detail
