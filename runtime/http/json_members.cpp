// SPDX-License-Identifier: Apache-2.0
#include <weir/runtime/http/json_members.hpp>

#include <nlohmann/json.hpp>

namespace weir::detail::http {

property_map read_json_members(std::string_view text) {
  property_map members;
  const auto document = nlohmann::json::parse(text, nullptr, false);
  if (document.is_object())
    for (const auto& [name, value] : document.items())
      if (value.is_string() || value.is_number())
        members[name] = value.is_string() ? value.get<std::string>() : value.dump();
  return members;
}

} // namespace weir::detail::http
