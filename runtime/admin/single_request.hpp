// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/settings.hpp>
#include <weir/runtime/direct/messages/api.hpp>
#include <weir/runtime/network/address.hpp>

namespace weir::detail {

/// Logs in to one broker as the direct fetcher does, sends it a request that librdkafka lacks, and gives the body of
/// the response. Gives nothing if the broker does not offer the request. It blocks, for at most `broker_timeout`.
expected<std::optional<std::string>> send_single_request(const settings& options, const host_port& broker,
                                                         direct::request asked);

} // namespace weir::detail
