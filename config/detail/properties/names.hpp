// SPDX-License-Identifier: Apache-2.0
#pragma once

#include <weir/config/detail/properties/load.hpp>

namespace weir::detail::loading {

enum class name_kind : std::uint8_t { setting, codec, java_only, zookeeper, too_new, other_role, unknown };

/// If this is `true`, names that are neither Kafka's nor near one of Kafka's are taken for the application's own.
constexpr std::string_view ignore_unknown_property = "ignore.unknown.properties";

/// What a property name stands for.
struct meaning {
  name_kind kind = name_kind::unknown;
  std::string name;      ///< Without a prefix; for a setting, the one name that stands for all its aliases.
  bool prefixed = false; ///< Whether it had the prefix of the role.
};

/// The property names that a client of one role understands.
class vocabulary {
public:
  vocabulary(client_role role, const client_library& library);

  [[nodiscard]] meaning look_up(std::string_view name) const;

  /// Returns the known name with the fewest edits from `name`, and their number. Case does not count, nor do `_` and
  /// `-` in the place of a dot.
  [[nodiscard]] std::pair<std::string, std::size_t> nearest(std::string_view name) const;

  /// Whether `name` is so near a known one that it can hardly be anything else.
  [[nodiscard]] bool is_typo(std::string_view name) const;

  [[nodiscard]] const std::map<std::string, meaning, std::less<>>& known() const { return known_; }

private:
  client_role role_;
  std::map<std::string, meaning, std::less<>> known_;
};

} // namespace weir::detail::loading
