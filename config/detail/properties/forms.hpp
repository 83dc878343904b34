// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>
#include <weir/protocol/error.hpp>

#include <chrono>
#include <optional>

#include <string_view>

namespace weir::detail::loading {

/// Rewrites one source's value into librdkafka's spelling, so that the values of two sources can be compared. Brokers
/// keep their schemes. The caller puts the property's name before an error.
expected<std::string> to_librdkafka_form(std::string_view name, std::string value);

/// The duration in a lower-case `by_duration:PnDTnHnMnS`, which only Weir carries out. Nothing for any other value.
std::optional<std::chrono::milliseconds> parse_by_duration(const std::string& value);

/// The three functions below need other settings too, so they run once all sources are merged.
///
/// Removes the schemes of the brokers. Fails if one asks for TLS that the settings do not give.
expected<void> translate_brokers(draft& target);

/// Drops `client.dns.lookup=use_all_dns_ips` for a librdkafka that lacks the property, and behaves like that anyway.
expected<void> translate_dns_lookup(draft& target, const client_library& library);

/// Leaves only assignors that librdkafka has, and can use together.
expected<void> translate_assignors(draft& target);

} // namespace weir::detail::loading
