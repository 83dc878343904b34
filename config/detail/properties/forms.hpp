// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>
#include <weir/protocol/error.hpp>

#include <chrono>
#include <optional>

#include <string_view>

namespace weir::detail::loading {

/// Rewrites a value that Java or people spell otherwise. Brokers keep their schemes. An error is to follow the name.
expected<std::string> to_librdkafka_form(std::string_view name, std::string value);

/// The duration in a lower-case `by_duration:PnDTnHnMnS`, which only Weir carries out. Nothing for any other value.
std::optional<std::chrono::milliseconds> parse_by_duration(const std::string& value);

/// Removes the schemes of the brokers, unless one asks for TLS that the settings do not give.
expected<void> translate_brokers(draft& target);

/// Drops `client.dns.lookup` where librdkafka lacks it, but does what it asks for.
expected<void> translate_dns_lookup(draft& target, const client_library& library);

/// Leaves only assignors that librdkafka has, and can use together.
expected<void> translate_assignors(draft& target);

} // namespace weir::detail::loading
