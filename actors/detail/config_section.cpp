// SPDX-License-Identifier: Apache-2.0
#include <weir/actors/detail/config_section.hpp>

#include <weir/protocol/text.hpp>

#include <caf/actor_system_config.hpp>
#include <caf/settings.hpp>

#include <algorithm>

namespace weir::detail {

namespace {

std::string scalar_text(const caf::config_value& value) {
  const auto* text = caf::get_if<std::string>(&value);
  return text ? *text : to_string(value);
}

std::string value_text(const caf::config_value& value) {
  const auto* items = caf::get_if<caf::config_value::list>(&value);
  if (!items)
    return scalar_text(value);
  std::string joined;
  for (const auto& item : *items)
    joined += (joined.empty() ? "" : ",") + scalar_text(item);
  return joined;
}

/// CAF 0.17's files allow no dot in a key, and no property has a `-` or `_`.
std::string with_dots(std::string name) {
  std::ranges::replace_if(name, [](char c) { return c == '-' || c == '_'; }, '.');
  return name;
}

} // namespace

expected<sourced_map> read_section(const caf::actor_system_config& config, const std::string& name) {
  sourced_map found;
  if (name.empty())
    return found;
  // CAF splits some dotted names into sections and keeps others whole, so everything is flattened first.
  std::vector<std::pair<std::string, const caf::settings*>> open{{"", &content(config)}};
  while (!open.empty()) {
    const auto [prefix, section] = std::move(open.back());
    open.pop_back();
    for (const auto& [key, value] : *section) {
      const auto path = prefix + key;
      if (const auto* inner = caf::get_if<caf::settings>(&value))
        open.emplace_back(path + '.', inner);
      else if (path.starts_with(name + '.'))
        found[with_dots(path.substr(name.size() + 1))] = {value_text(value), "the CAF section " + name};
    }
  }
  if (found.empty())
    return fail(errc::invalid_option,
                "config_section: the actor system's configuration has nothing under '" + printable(name) + "'");
  return found;
}

} // namespace weir::detail
