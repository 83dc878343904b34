// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/consumer_options.hpp>

namespace weir::detail::http {

/// Gives the strings and numbers at the top of a JSON object, as text. It is empty for anything but an object.
property_map read_json_members(std::string_view text);

} // namespace weir::detail::http
