// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/runtime/fetch/fetcher.hpp>

namespace weir::detail::kafka {

/// Makes a fetcher that takes its records from librdkafka, one by one.
expected<std::unique_ptr<fetcher>> make_librdkafka_fetcher(const settings& options, const fetch_limits& limits,
                                                           std::shared_ptr<waker> wakeup);

} // namespace weir::detail::kafka
