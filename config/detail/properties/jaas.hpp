// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <map>
#include <string_view>

namespace weir::detail::loading {

/// The login module that `sasl.jaas.config` names, and its options.
struct jaas_entry {
  std::string module;
  std::map<std::string, std::string> options;
};

/// Parses `MODULE FLAG NAME=VALUE...;` as Kafka's clients do. Beyond them, an unquoted word may start with a digit, and
/// hold references such as `${env:NAME}`. An error shows nothing of the text.
expected<jaas_entry> parse_jaas(std::string_view text);

} // namespace weir::detail::loading
