// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/fetch/fetcher.hpp>

namespace weir::detail {

/// The setting for which `fetcher::automatic` chooses librdkafka, as a clause; or an empty string.
std::string fallback_reason(const settings& options);

/// The error of `fetcher::direct`, where `fetcher::automatic` would choose librdkafka for this reason.
error refuse_fallback(const std::string& reason);

/// Makes the fetcher that the options ask for. It does not wait for Kafka.
expected<std::unique_ptr<kafka::fetcher>> make_fetcher(const settings& options, const kafka::fetch_limits& limits,
                                                       std::shared_ptr<waker> wakeup);

} // namespace weir::detail
