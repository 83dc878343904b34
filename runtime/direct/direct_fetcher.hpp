// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/fetch/fetcher.hpp>

namespace weir::detail::direct {

/// Makes a fetcher that speaks Kafka's Fetch protocol itself. It takes options without an unsupported setting.
expected<std::unique_ptr<kafka::fetcher>>
make_direct_fetcher(const settings& options, const kafka::fetch_limits& limits, std::shared_ptr<waker> wakeup);

} // namespace weir::detail::direct
