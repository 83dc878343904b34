// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/draft.hpp>

namespace weir::detail::loading {

/// The options of a login module that are not translated yet, and the settings that the others have become.
struct login_options {
  property_map unused;
  property_map translated{};

  std::optional<std::string> take(const std::string& option) {
    auto node = unused.extract(option);
    return node ? std::optional{std::move(node.mapped())} : std::nullopt;
  }

  void rename(const std::string& option, const std::string& property) {
    if (auto value = take(option))
      translated[property] = std::move(*value);
  }

  /// Takes the options that start with `prefix`, by the rest of their names.
  property_map take_all(const std::string& prefix) {
    property_map found;
    for (auto at = unused.lower_bound(prefix); at != unused.end() && at->first.starts_with(prefix);
         at = unused.erase(at))
      found[at->first.substr(prefix.size())] = at->second;
    return found;
  }
};

} // namespace weir::detail::loading
