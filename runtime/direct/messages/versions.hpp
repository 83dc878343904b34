// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>
#include <weir/runtime/direct/messages/api.hpp>

namespace weir::detail::direct {

/// The answer to ApiVersions. With an error, nothing is offered.
struct versions_response {
  kafka_error code = kafka_error::none;
  api_versions offered;
};

/// Makes ApiVersions 0 or 3. Only the latter names the software.
request versions_request(std::int16_t version, std::string_view software_name, std::string_view software_version);

expected<versions_response> parse_versions(std::int16_t version, std::string_view body);

} // namespace weir::detail::direct
