// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/protocol/error.hpp>

#include <string>
#include <string_view>

namespace weir::cli {

/// Whether one of `field_types` is a number.
bool is_number_type(std::string_view type);

/// Gives Kafka's bytes for the text that `weir consume` prints for a key or value of this type, which is one of
/// `field_types`. An error says what the text must be, as in `a whole number from 0 to 4294967295`.
expected<std::string> encode_field(std::string_view text, std::string_view type);

} // namespace weir::cli
