// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <cstdint>
#include <string>

namespace weir::detail::kafka {

/// Gives librdkafka's words for an error code of Kafka's protocol.
std::string error_text(std::int16_t code);

} // namespace weir::detail::kafka
