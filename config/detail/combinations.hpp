// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>
#include <weir/protocol/error.hpp>

namespace weir::detail {

/// Refuses names that Kafka would refuse, missing options, and options that contradict each other.
expected<void> check_combinations(const consumer_options& options);

/// Fails with the reason of the first entry that is true.
expected<void> refuse_first(std::initializer_list<std::pair<bool, const char*>> refusals);

/// Refuses a name that Kafka would not take for a topic. The error begins with `option`.
expected<void> check_name(std::string_view option, const std::string& name);
/// Refuses a list that is empty, or has an entry that is not `HOST:PORT`.
expected<void> check_brokers(const std::string& list);

} // namespace weir::detail
