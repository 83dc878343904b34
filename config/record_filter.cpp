// SPDX-License-Identifier: Apache-2.0
#include <weir/config/record_filter.hpp>

#include <algorithm>

namespace weir {

bool record_filter::operator()(const raw_message& message) const {
  const auto is_present = [&message](const header& wanted) {
    return std::ranges::any_of(message.headers, [&wanted](const header& next) {
      return next.name == wanted.name && (!wanted.value || next.value == wanted.value);
    });
  };
  return (!since || (message.timestamp && *message.timestamp >= *since)) &&
         (!until || (message.timestamp && *message.timestamp < *until)) &&
         (keys.empty() || (message.key && std::ranges::find(keys, *message.key) != keys.end())) &&
         std::ranges::all_of(headers, is_present) &&
         (text.empty() || (message.value && message.value->find(text) != std::string::npos));
}

} // namespace weir
