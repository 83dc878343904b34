// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/direct/messages/api.hpp>

#include <span>

namespace weir::detail::direct {

/// The start of a response: its size, and its correlation id.
inline constexpr std::size_t response_start_size = 8;

/// The largest response that is taken.
struct response_limit {
  std::size_t bytes = 0;
  std::string_view name; ///< What an error calls the limit. It must be a literal.
};

/// Puts the size and the header before a request's body.
std::string frame_request(const request& next, std::int32_t correlation_id, std::string_view client_id);

/// Checks as much of a response's start as has arrived. Once it is whole, this gives the number of bytes that follow.
/// The error is `errc::unreadable_data`.
expected<std::optional<std::size_t>> check_response_start(std::span<const char> start, std::int32_t correlation_id,
                                                          response_limit limit);

/// Takes the bytes that follow a response's start, and passes over the rest of the header.
expected<std::string_view> response_body(api_key api, std::int16_t version, std::string_view rest);

} // namespace weir::detail::direct
